import { render } from "preact";
import "uplot/dist/uPlot.min.css";
import "./styles/app.css";
import { App } from "./shell/App";
import { takeLinkKey } from "./state/route";
import { joinTabs, openWith } from "./state/tabs";

joinTabs(takeLinkKey());
addEventListener("hashchange", () => {
  const key = takeLinkKey();
  if (key) openWith(key);
});
render(<App />, document.body);
