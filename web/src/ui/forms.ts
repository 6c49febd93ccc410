/** A submit handler that stays on the page. */
export const submitted = (handle: (form: FormData) => void) => (event: SubmitEvent) => {
  event.preventDefault();
  handle(new FormData(event.target as HTMLFormElement));
};

export const fieldText = (form: FormData, name: string) => String(form.get(name) ?? "").trim();

/** A ref that focuses its element when it appears. */
export function focus(element: HTMLElement | null) {
  element?.focus();
}
