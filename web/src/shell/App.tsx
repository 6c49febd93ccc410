import { useState } from "preact/hooks";
import { screens } from "../screens/screens";
import { currentRoute } from "../state/route";
import { currentKey } from "../state/session";
import { useListener } from "../state/useListener";
import { Empty } from "../ui/states";
import { Header } from "./Header";
import { ScreenFrame } from "./ScreenFrame";
import { SignIn } from "./SignIn";

export function App() {
  const [, redraw] = useState({});
  useListener("hashchange", () => redraw({}));
  useListener("session", () => redraw({}));

  const key = currentKey();
  if (!key) return <SignIn />;

  const { path, query } = currentRoute();
  const screen = screens.find((candidate) => candidate.path === path);
  return (
    <div key={key} class="app">
      <Header screen={screen} query={query} />
      {screen ? (
        <ScreenFrame key={path} screen={screen} query={query} />
      ) : (
        <main>
          <Empty title="There is no such screen" />
        </main>
      )}
    </div>
  );
}
