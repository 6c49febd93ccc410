import { render } from "preact";
import "uplot/dist/uPlot.min.css";
import "./styles/app.css";
import { App } from "./shell/App";
import { acceptLink } from "./state/route";
import { joinTabs } from "./state/session";

acceptLink();
addEventListener("hashchange", acceptLink);
joinTabs();
render(<App />, document.body);
