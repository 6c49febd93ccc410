import type { ComponentType } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Screen } from "../screens/screen";
import { screens } from "../screens/screens";
import { forgetPlaces, useScrollMemory } from "../state/place";
import { completeAddress, currentRoute } from "../state/route";
import { caller, identity } from "../state/session";
import { useRedraw } from "../state/useListener";
import { Empty } from "../ui/states";
import { ScreenFrame } from "./ScreenFrame";

interface Props {
  Header: ComponentType<{ screen?: Screen; query: URLSearchParams }>;
}

/** The screens of whoever is signed in. Nothing on them passes to another caller, and a renewed token disturbs none. */
export function Workspace(props: Props) {
  return <Screens key={identity(caller())} {...props} />;
}

function Screens({ Header }: Props) {
  useRedraw("hashchange");
  completeAddress();
  const { path, query } = currentRoute();
  const screen = screens.find((candidate) => candidate.path === path);
  useScrollMemory(path);
  useLayoutEffect(() => forgetPlaces, []);

  return (
    <div class="app">
      <Header screen={screen} query={query} />
      {screen && screen.offered?.() !== false ? (
        <ScreenFrame key={path} screen={screen} query={query} />
      ) : (
        <main>
          <Empty title={screen ? "Your key may not see this screen" : "There is no such screen"} />
        </main>
      )}
    </div>
  );
}
