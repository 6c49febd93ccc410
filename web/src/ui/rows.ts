// A row of any screen is opened by its one link of class `open`.

/** Moves focus to the next or the previous row. An open event panel follows it. */
export function stepRow(step: 1 | -1) {
  const links = [...document.querySelectorAll<HTMLAnchorElement>("main a.open")];
  const current = document.activeElement?.closest(".row") ?? document.querySelector(".row.selected");
  const index = links.findIndex((link) => current?.contains(link));
  const next = links[index < 0 ? 0 : index + step];
  next?.focus();
  if (next && document.querySelector(".row.selected")) location.replace(next.href);
}

/** Makes the whole row a target, apart from its other links and a drag that selects text. */
export function openRow(event: MouseEvent) {
  const target = event.target as Element;
  if (target.closest("a, button") || !getSelection()?.isCollapsed) return;
  target.closest(".row")?.querySelector<HTMLElement>("a.open")?.click();
}
