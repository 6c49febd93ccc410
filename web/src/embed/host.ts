// The frame's side of <audit-log>. The token comes from the host's page, and is kept only in memory.
import { colours, type Report, type Saved, type Settings } from "../element/messages";
import { go } from "../state/route";
import { identity, sessionState, signIn, signOut } from "../state/session";

const renewalMilliseconds = 60_000;

let settings: Settings | undefined;
let shownTo: string | undefined;
let renewal: number | undefined;
let hostOrigin = "*"; // until the host has spoken, when there is nothing to tell but "ready"

const report = (message: Report) => parent.postMessage(message, hostOrigin);

/** Where the log starts. */
export const home = () => `#/events?${new URLSearchParams(settings?.scope)}`;

export function joinHost() {
  addEventListener("message", ({ source, origin, data }: MessageEvent<Settings>) => {
    if (source !== parent || !data?.theme) return; // Outside a frame, the page hears its own reports.
    hostOrigin = origin;
    apply(data);
  });
  addEventListener("session", followSession);
  addEventListener("save", (event) => report({ type: "save", ...(event as CustomEvent<Saved>).detail }));
  report({ type: "ready" });
}

function apply(next: Settings) {
  const before = settings;
  settings = next;
  for (const name of [...colours, "sans"]) {
    document.documentElement.style.setProperty(`--${name}`, next.theme[name] ?? "");
  }
  document.documentElement.style.colorScheme = next.scheme;
  dispatchEvent(new Event("theme"));
  if (next.scope !== before?.scope) go(home());
  if (next.token === before?.token) return;
  if (next.token) signIn(next.token);
  else signOut(next.token === "" ? "the token is empty" : undefined);
}

/** Starts afresh for another viewer, and asks for a new token shortly before this one ends, or once it has. */
function followSession() {
  const { session, checking, refusal, retry } = sessionState();
  if (checking) return;
  const hadToken = renewal !== undefined;
  clearTimeout(renewal);
  renewal = undefined;
  if (refusal) report({ type: "error", code: retry ? "unreachable" : "unauthorized", message: refusal });
  if (refusal && hadToken) report({ type: "renew" });
  if (!session) return;

  if (shownTo !== identity(session.caller)) history.replaceState(null, "", home());
  shownTo = identity(session.caller);
  // If this browser's clock makes the token look spent, asking at once would go on for ever.
  const left = Date.parse(session.caller.expires_at ?? "") - Date.now();
  const wait = left > 0 ? Math.max(left / 2, left - renewalMilliseconds) : Number.POSITIVE_INFINITY;
  renewal = window.setTimeout(() => report({ type: "renew" }), Math.min(wait, 2 ** 31 - 1));
}
