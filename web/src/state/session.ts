// Who the page reads as. A key is used only once the server has said whose it is, so the tenant and the caller on
// the screen are always those of the key that its requests carry.
import { Client, type components } from "auditapi";
import { interactive } from "../api/interactive";

export type Caller = components["schemas"]["Caller"];

export interface Session {
  key: string;
  caller: Caller;
}

/** With neither `session` nor `refusal`, a key is being checked or none has been given. */
interface State {
  session?: Session;
  checking?: boolean;
  refusal?: string;
  /** Set if the server could not be asked, and so the key may yet be good. */
  retry?(): void;
}

let state: State = {};
let checking = new AbortController();

/** Relative, so that the page works behind a proxy that serves it under a prefix. */
export const serverURL = () => new URL(".", location.href);

export const sessionState = (): Readonly<State> => state;
export const currentKey = () => state.session?.key;

export function caller(): Caller {
  if (!state.session) throw new Error("nobody is signed in");
  return state.session.caller;
}

/** What stays the same when a token is renewed. */
export const identity = (who: Caller) =>
  JSON.stringify({ ...who, expires_at: null, pin: Object.entries(who.pin).sort() });

function enter(next: State) {
  checking.abort();
  checking = new AbortController();
  state = next;
  dispatchEvent(new Event("session"));
}

/** Reads as a key from now on, unless it is not of the `tenant` that is wanted. The old key serves until then. */
export async function signIn(key: string, tenant?: string | null) {
  enter({ session: state.session, checking: true });
  const { signal } = checking;
  let next: State;
  try {
    const caller = (await new Client(serverURL(), key, interactive).get("/v1/me", undefined, { signal })) as Caller;
    next =
      tenant && tenant !== caller.tenant
        ? { refusal: `this address is of tenant ${tenant}, and that key is of tenant ${caller.tenant}` }
        : { session: { key, caller } };
  } catch (error) {
    const { code, message } = error as Error & { code?: string };
    const final = code === "unauthorized" || code === "forbidden";
    next = { refusal: message, retry: final ? undefined : () => signIn(key, tenant) };
  }
  if (!signal.aborted) enter(next);
}

/** Stops reading as the key, in this tab. The reason is the server's, if it refused the key. */
export function signOut(reason?: string) {
  enter({ refusal: reason });
}
