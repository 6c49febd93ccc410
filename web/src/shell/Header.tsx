import { useRef, useState } from "preact/hooks";
import { type Screen, scopeOf } from "../screens/screen";
import { offeredTabs } from "../screens/screens";
import { go, href } from "../state/route";
import { useKeys } from "../state/useListener";
import { Brand } from "../ui/Brand";
import { Account } from "./Account";
import { FindButton } from "./Find";
import { Shortcuts } from "./Shortcuts";

export function Header({ screen, query }: { screen?: Screen; query: URLSearchParams }) {
  const tabs = offeredTabs();
  const [helping, setHelping] = useState(false);

  // The tabs share one scope, which outlasts a visit to an entity, a flow or an actor.
  const scope = useRef(new URLSearchParams({ from: "-7d" }));
  if (screen && !screen.subject && !screen.unscoped) scope.current = scopeOf(screen, query);
  const address = ({ path, unscoped }: Screen) =>
    unscoped ? href(path, null, { timezone: scope.current.get("timezone") }) : href(path, scope.current);

  useKeys({
    "?": () => setHelping(true),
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
      <FindButton scope={scope.current} />
      <button
        type="button"
        class="quiet desk"
        aria-label="Shortcuts"
        title="Shortcuts"
        onClick={() => setHelping(true)}
      >
        <kbd>?</kbd>
      </button>
      <Account />
      {helping && <Shortcuts tabs={tabs} onClose={() => setHelping(false)} />}
    </header>
  );
}
