import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { type Screen, scopeOf } from "../screens/screen";
import { offeredTabs } from "../screens/screens";
import { go, href } from "../state/route";
import { useKeys } from "../state/useListener";
import { Brand } from "../ui/Brand";
import { Find } from "./Find";
import { Shortcuts } from "./Shortcuts";

interface Props {
  screen?: Screen;
  query: URLSearchParams;
  account: ComponentChildren;
}

export function Header({ screen, query, account }: Props) {
  const tabs = offeredTabs();
  const [dialog, setDialog] = useState<"find" | "keys">();
  const close = () => setDialog(undefined);

  // The tabs share one scope, which outlasts a visit to an entity, a flow or an actor.
  const scope = useRef(new URLSearchParams({ from: "-7d" }));
  if (screen && !screen.subject) scope.current = scopeOf(screen, query);
  const address = ({ path }: Screen) => href(path, scope.current);

  useKeys({
    "/": () => setDialog("find"),
    "?": () => setDialog("keys"),
    ...Object.fromEntries(tabs.map((tab, index) => [index + 1, () => go(address(tab))])),
  });

  return (
    <header class="top">
      <a href="#/?from=-7d" class="plain">
        <Brand />
      </a>
      <nav aria-label="Screens">
        {tabs.map((tab) => (
          <a key={tab.path} href={address(tab)} aria-current={tab === screen ? "page" : undefined}>
            {tab.title}
          </a>
        ))}
      </nav>
      <button type="button" class="find" onClick={() => setDialog("find")}>
        Find by id <kbd>/</kbd>
      </button>
      <button
        type="button"
        class="quiet desk"
        aria-label="Shortcuts"
        title="Shortcuts"
        onClick={() => setDialog("keys")}
      >
        <kbd>?</kbd>
      </button>
      {account}
      {dialog === "find" && <Find scope={scope.current} onClose={close} />}
      {dialog === "keys" && <Shortcuts tabs={tabs} onClose={close} />}
    </header>
  );
}
