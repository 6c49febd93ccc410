// Keeps a tab signed in across reloads, and shares keys between tabs. The address names its tenant, as in
// `/?tenant=acme#/events`, and opens with no other tenant's key.

import { type Session, sessionState, signIn, signOut } from "./session";
import { allKeysEnded, dropKey, dropSignedOutKeys, endAllKeys, storedKey, storeKey } from "./stored";

type Message = { type: "ask" } | { type: "offer"; session: Session };

const answerMilliseconds = 250;

const channel = new BroadcastChannel("auditapi.session");
const tell = (message: Message) => channel.postMessage(message);
const offers = new Map<string, Session>();

export const addressedTenant = () => new URLSearchParams(location.search).get("tenant");

/** The sessions of other tabs that may open this address. */
export const offeredSessions = () => [...offers.values()];

/** Signs in to the address's tenant or, if it names none, to the key's. */
export function openWith(key: string) {
  obeySignOut();
  storeKey(addressedTenant(), key);
  signIn(key, addressedTenant());
}

export function signOutEverywhere() {
  endAllKeys();
  obeySignOut();
}

/** Signs in with a link's key, or else this tab's, or else that of the one other tab which has the address's tenant. */
export function joinTabs(linkKey?: string) {
  obeySignOut();
  addEventListener("storage", obeySignOut);
  addEventListener("pageshow", obeySignOut);
  addEventListener("session", remember);
  channel.onmessage = ({ data }: MessageEvent<Message>) => receive(data);

  const key = linkKey ?? storedKey(addressedTenant());
  if (key) openWith(key);
  else tell({ type: "ask" });
}

function receive(message: Message) {
  obeySignOut();
  const { session } = sessionState();
  if (message.type === "ask") {
    if (session) tell({ type: "offer", session });
  } else if (!session && [null, message.session.caller.tenant].includes(addressedTenant())) {
    offers.set(message.session.key, message.session);
    dispatchEvent(new Event("offer"));
    setTimeout(acceptSoleOffer, answerMilliseconds);
  }
}

/** Where there is a choice of tenant or of caller, the user makes it. */
function acceptSoleOffer() {
  const [only, another] = offers.keys();
  const { session, checking, refusal } = sessionState();
  if (only && !another && addressedTenant() && !session && !checking && !refusal) openWith(only);
}

function obeySignOut() {
  if (allKeysEnded()) offers.clear();
  if (dropSignedOutKeys()) signOut();
  dispatchEvent(new Event("offer"));
}

/** Files a key under its tenant and names that in the address, or drops a key that was refused. */
function remember() {
  const { session, checking, retry } = sessionState();
  if (checking || retry) return;
  if (dropSignedOutKeys()) return signOut();
  dropKey(addressedTenant());
  if (!session) return;
  const { tenant } = session.caller;
  offers.clear();
  storeKey(tenant, session.key);
  history.replaceState(history.state, "", `?${new URLSearchParams({ tenant })}${location.hash}`);
}
