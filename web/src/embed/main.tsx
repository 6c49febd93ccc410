import { render } from "preact";
import "uplot/dist/uPlot.min.css";
import "../styles/app.css";
import "../styles/embed.css";
import { FindButton } from "../shell/Find";
import { Workspace } from "../shell/Workspace";
import { change, currentRoute, go } from "../state/route";
import { sessionState } from "../state/session";
import { useRedraw } from "../state/useListener";
import { Empty, Failure, Loading } from "../ui/states";
import { home, joinHost } from "./host";

function Log() {
  useRedraw("session");
  const { session, checking, refusal, retry } = sessionState();
  if (session) return <Workspace Header={Header} />;
  if (refusal) return <Failure error={new Error(refusal)} retry={retry} />;
  return checking ? <Loading lines={8} /> : <Empty title="Waiting for a token" />;
}

function Header() {
  const { path, query } = currentRoute();
  return (
    <header class="top">
      <nav aria-label="Screens">
        <a href={home()} aria-current={path === "/events" ? "page" : undefined}>
          Events
        </a>
      </nav>
      <FindButton scope={change(null, { timezone: query.get("timezone") })} />
    </header>
  );
}

// A link that the browser followed would add to the history of the host's page.
addEventListener("click", (event) => {
  const address = (event.target as Element).closest("a[href^='#']")?.getAttribute("href");
  if (!address) return;
  event.preventDefault();
  go(address);
});
joinHost();
render(<Log />, document.body);
