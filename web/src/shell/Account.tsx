import { caller } from "../state/session";
import { signOutEverywhere } from "../state/tabs";
import { Text } from "../ui/Text";

/** Whose log this is, and who is reading it. */
export function Account() {
  const { tenant, name, subject, can, expires_at } = caller();
  return (
    <>
      <a class="button quiet desk" href="docs">
        API
      </a>
      <p class="caller" title={`${name} may ${can.join(", ")}${expires_at ? `, until ${expires_at}` : ""}`}>
        <strong>
          <span class="unseen">Tenant </span>
          {tenant}
        </strong>{" "}
        <span class="muted">
          <span class="unseen">as </span>
          <Text>{subject ? `${subject} (${name})` : name}</Text>
        </span>
      </p>
      <button type="button" class="quiet" onClick={signOutEverywhere}>
        Sign out
      </button>
    </>
  );
}
