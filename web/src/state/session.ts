// The key lives in sessionStorage, so it is gone once the last tab closes. A new tab asks the open ones for it.

type Message = { type: "ask" } | { type: "offer"; key: string } | { type: "leave" };

const item = "auditapi.key";
const tabs = new BroadcastChannel("auditapi.session");
const tell = (message: Message) => tabs.postMessage(message);
let refusal: string | undefined;

export const currentKey = () => sessionStorage.getItem(item);

/** Why the server ended the last session, if it did. */
export const lastRefusal = () => refusal;

export function signIn(key: string) {
  refusal = undefined;
  sessionStorage.setItem(item, key);
  dispatchEvent(new Event("session"));
}

/** Forgets the key: in this tab if the server gave a reason, and in every tab if the user asked. */
export function signOut(reason?: string) {
  if (reason === undefined) tell({ type: "leave" });
  forget(reason);
}

function forget(reason?: string) {
  refusal = reason;
  sessionStorage.removeItem(item);
  dispatchEvent(new Event("session"));
}

/** Starts sharing the session with this origin's other tabs. */
export function joinTabs() {
  tabs.onmessage = ({ data }: MessageEvent<Message>) => {
    const key = currentKey();
    if (data.type === "leave") forget();
    else if (data.type === "ask" && key) tell({ type: "offer", key });
    else if (data.type === "offer" && !key && !refusal) signIn(data.key);
  };
  if (!currentKey()) tell({ type: "ask" });
}
