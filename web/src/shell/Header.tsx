import { useRef, useState } from "preact/hooks";
import { type Screen, scopeOf } from "../screens/screen";
import { tabs } from "../screens/screens";
import { go, href } from "../state/route";
import { signOut } from "../state/session";
import { useKeys } from "../state/useListener";
import { Brand } from "../ui/Brand";
import { Find } from "./Find";
import { Shortcuts } from "./Shortcuts";

export function Header({ screen, query }: { screen?: Screen; query: URLSearchParams }) {
  const [dialog, setDialog] = useState<"find" | "keys">();
  const close = () => setDialog(undefined);

  // The tabs share one scope, which outlasts a visit to an entity, a flow or an actor. Those on flows share final steps.
  const scope = useRef(new URLSearchParams({ from: "-7d" }));
  const finalSteps = useRef<string[]>([]);
  if (screen && !screen.subject) scope.current = scopeOf(screen, query);
  if (screen?.own?.includes("final_step")) finalSteps.current = query.getAll("final_step");
  const address = ({ path, own }: Screen) =>
    href(path, scope.current, own?.includes("final_step") ? { final_step: finalSteps.current } : {});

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
      <button type="button" class="quiet desk" onClick={() => setDialog("keys")}>
        Shortcuts
      </button>
      <a class="button quiet" href="docs">
        API
      </a>
      <button type="button" class="quiet" onClick={() => signOut()}>
        Sign out
      </button>
      {dialog === "find" && <Find scope={scope.current} onClose={close} />}
      {dialog === "keys" && <Shortcuts onClose={close} />}
    </header>
  );
}
