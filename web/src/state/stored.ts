// A tab holds one key for each tenant in sessionStorage. Those keys count only while their stamp matches the one in
// localStorage, which signing out removes. So that also reaches a tab that is on another page just then.

const stampItem = "auditapi.stamp";
const lastTenantItem = "auditapi.tenant";
const keyItem = (tenant: string | null) => `auditapi.key.${tenant ?? ""}`;

/** Keeps a key for a tenant or, with null, until its tenant is known. */
export function storeKey(tenant: string | null, key: string) {
  dropSignedOutKeys();
  const stamp = localStorage.getItem(stampItem) ?? String(Math.random());
  for (const storage of [localStorage, sessionStorage]) storage.setItem(stampItem, stamp);
  sessionStorage.setItem(keyItem(tenant), key);
  if (tenant) sessionStorage.setItem(lastTenantItem, tenant);
}

/** With null, it is the key whose tenant is not known yet, or else the one that was used last. */
export const storedKey = (tenant: string | null) =>
  sessionStorage.getItem(keyItem(tenant)) ??
  sessionStorage.getItem(keyItem(tenant ?? sessionStorage.getItem(lastTenantItem)));

export const dropKey = (tenant: string | null) => sessionStorage.removeItem(keyItem(tenant));

export const endAllKeys = () => localStorage.removeItem(stampItem);

export const allKeysEnded = () => localStorage.getItem(stampItem) === null;

/** Empties this tab if the user has signed out in any since its keys were stored, and says whether it did. */
export function dropSignedOutKeys(): boolean {
  const own = sessionStorage.getItem(stampItem);
  if (!own || own === localStorage.getItem(stampItem)) return false;
  for (const name of Object.keys(sessionStorage)) if (name.startsWith("auditapi.")) sessionStorage.removeItem(name);
  return true;
}
