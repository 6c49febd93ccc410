// The parts that the forms for an alert, a schedule and a stream share.
import type { ComponentChildren, InputHTMLAttributes } from "preact";
import type { Address, Recipient } from "../api/types";
import { allOf } from "../scope/terms";
import { change } from "../state/route";
import { Chip, optionsOf } from "../ui/controls";
import { fieldText } from "../ui/forms";
import type { Secrets } from "./Action";

type InputProps = { label: string; hint?: ComponentChildren } & InputHTMLAttributes;

export function Input({ label, hint, ...input }: InputProps) {
  return (
    <label>
      {label}
      <input autocomplete="off" spellcheck={false} {...input} />
      {hint && <small>{hint}</small>}
    </label>
  );
}

export function Choose({ label, name, options }: { label: string; name: string; options: Record<string, string> }) {
  return (
    <label>
      {label}
      <select name={name}>{optionsOf(options)}</select>
    </label>
  );
}

export const optional = (form: FormData, name: string) => fieldText(form, name) || undefined;

export const linesOf = (form: FormData, name: string) =>
  fieldText(form, name)
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** What is left of a screen's scope for events that are yet to come. */
const lasting = (scope: URLSearchParams) =>
  change(scope, {
    from: null,
    to: null,
    timezone: null,
    as_of: null,
    after_seq: null,
    fingerprint: null,
    retained_only: null,
    filter: null,
  });

export function ScopeFields({ scope }: { scope: URLSearchParams }) {
  const kept = [...lasting(scope)];
  return (
    <>
      {kept.length > 0 && (
        <p class="chips">
          {kept.map(([name, value], index) => (
            <Chip key={`${name}=${value}`} name={kept[index - 1]?.[0] === name ? "or" : name} value={value} />
          ))}
        </p>
      )}
      <Input
        label="Filter"
        name="filter"
        defaultValue={allOf(scope.getAll("filter"))}
        placeholder={kept.length ? "none but the above" : "every event"}
        hint={(scope.has("from") || scope.has("to")) && "The screen's time range does not apply."}
      />
    </>
  );
}

/** The `scope` of a request, `log` included. */
export function scopeIn(form: FormData, scope: URLSearchParams): Record<string, string[]> {
  const query = change(lasting(scope), { filter: optional(form, "filter") });
  return Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
}

export function RecipientsField() {
  return (
    <label>
      Tell
      <textarea
        name="to"
        rows={2}
        spellcheck={false}
        placeholder={"https://hooks.example.com/…\non-call@example.com"}
      />
      <small>
        A webhook's URL, an email address or a +phone number on each line. It is in the system log in any case.
      </small>
    </label>
  );
}

export const recipientsIn = (form: FormData): Address[] =>
  linesOf(form, "to").map((to, index) => {
    if (to.includes("://")) return { webhook: to };
    if (to.includes("@")) return { email: to };
    if (to.startsWith("+")) return { sms: to };
    throw new Error(`write recipient ${index + 1} as a URL with https://, an email address or a +phone number`);
  });

export const addressOf = ({ webhook, email, sms }: Address) => webhook ?? email ?? sms ?? "";

export const secretsOf = (to: Recipient[]): Secrets =>
  to.flatMap((recipient) => (recipient.secret ? [[addressOf(recipient), recipient.secret]] : []));
