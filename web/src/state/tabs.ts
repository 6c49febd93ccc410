// Keeps a tab signed in across reloads, and shares keys between tabs.
//
// The address names its tenant, as in `/?tenant=acme#/events`, and a tab holds one key for each tenant in
// sessionStorage. Those keys count only while their stamp matches the one in localStorage, which signing out
// removes. So that also reaches a tab that is on another page just then.
import { type Session, sessionState, signIn, signOut } from "./session";

type Message = { type: "ask" } | { type: "offer"; session: Session };

const stampItem = "auditapi.stamp";
const lastTenantItem = "auditapi.tenant";
const keyItem = (tenant: string | null) => `auditapi.key.${tenant ?? ""}`;
const answerMilliseconds = 250;

const channel = new BroadcastChannel("auditapi.session");
const tell = (message: Message) => channel.postMessage(message);
const offers = new Map<string, Session>();

export const addressedTenant = () => new URLSearchParams(location.search).get("tenant");

/** The sessions of other tabs that may open this address. */
export const offeredSessions = () => [...offers.values()];

/** Signs in to the address's tenant or, if it names none, to the key's. */
export function openWith(key: string) {
  const stamp = localStorage.getItem(stampItem) ?? String(Math.random());
  for (const storage of [localStorage, sessionStorage]) storage.setItem(stampItem, stamp);
  sessionStorage.setItem(keyItem(addressedTenant()), key);
  signIn(key, addressedTenant());
}

export function signOutEverywhere() {
  localStorage.removeItem(stampItem);
  obeySignOut();
}

/** Signs in with a link's key, or else this tab's, or else that of the one other tab which has the address's tenant. */
export function joinTabs(linkKey?: string) {
  obeySignOut();
  addEventListener("storage", obeySignOut);
  addEventListener("pageshow", obeySignOut);
  addEventListener("session", remember);
  channel.onmessage = ({ data }: MessageEvent<Message>) => receive(data);

  const stored = (tenant: string | null) => sessionStorage.getItem(keyItem(tenant));
  const key =
    linkKey ?? stored(addressedTenant()) ?? stored(addressedTenant() ?? sessionStorage.getItem(lastTenantItem));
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
  const [own, shared] = [sessionStorage.getItem(stampItem), localStorage.getItem(stampItem)];
  if (!shared) offers.clear();
  if (own && own !== shared) {
    for (const name of Object.keys(sessionStorage)) if (name.startsWith("auditapi.")) sessionStorage.removeItem(name);
    signOut();
  }
  dispatchEvent(new Event("offer"));
}

/** Files a key under its tenant and names that in the address, or drops a key that was refused. */
function remember() {
  const { session, checking, retry } = sessionState();
  if (checking || retry) return;
  sessionStorage.removeItem(keyItem(addressedTenant()));
  if (!session) return;
  const { tenant } = session.caller;
  offers.clear();
  sessionStorage.setItem(keyItem(tenant), session.key);
  sessionStorage.setItem(lastTenantItem, tenant);
  history.replaceState(history.state, "", `?${new URLSearchParams({ tenant })}${location.hash}`);
}
