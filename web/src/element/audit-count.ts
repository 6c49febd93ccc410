// <audit-count> shows one exact count on another application's page. docs/web.md describes its attributes.

import { Client, type Receipt, RequestError } from "auditapi";
import { interactive } from "../api/interactive";
import type { List } from "../api/types";
import { server } from "./server";

const lists: List[] = ["events", "entities", "flows"];

// An adopted sheet, unlike a style element, needs nothing from the host page's Content-Security-Policy.
const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  :host { display: inline-block; min-width: 9em; padding: .7em 1em; border-radius: 8px;
          border: 1px solid color-mix(in srgb, currentColor 20%, transparent) }
  :host([hidden]) { display: none }
  slot, [part=note] { display: block; max-width: 24em; font-size: .85em; opacity: .75 }
  [part=value] { font-size: 1.75em; font-weight: 600; font-variant-numeric: tabular-nums }
`);

class AuditCount extends HTMLElement {
  static observedAttributes = ["token", "list", "scope"];

  #value = part("value");
  #note = part("note");
  #reading = new AbortController();

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    this.#value.role = "status";
    root.append(document.createElement("slot"), this.#value, this.#note);
  }

  connectedCallback() {
    this.refresh();
  }

  attributeChangedCallback() {
    this.refresh();
  }

  disconnectedCallback() {
    this.#reading.abort();
  }

  /** Counts again. An earlier number is never left standing for a new scope, or after an error. */
  async refresh() {
    this.#reading.abort();
    this.#reading = new AbortController();
    const { signal } = this.#reading;
    this.#show("…");

    await Promise.resolve(); // Attributes that are set together make one request.
    const token = this.getAttribute("token");
    if (signal.aborted || !this.isConnected) return;
    if (token === null) return this.#show("–", "Waiting for a token.");
    try {
      const { count: total, as_of, purged } = await this.#count(token, signal);
      if (signal.aborted) return;
      this.#show(total.toLocaleString(), purged ? "A purge may have removed events from this scope." : "");
      this.#announce("audit-count", { total, as_of });
    } catch (error) {
      if (signal.aborted) return;
      const { code, message } = error as RequestError;
      this.#show("–", code === "unreachable" ? `${message}, or does not allow ${location.origin}` : message);
      this.#announce("audit-error", { code, message });
    }
  }

  async #count(token: string, signal: AbortSignal): Promise<Receipt> {
    if (!token) throw new RequestError("unauthorized", "the token is empty");
    const list = lists.find((name) => name === (this.getAttribute("list") ?? "events"));
    if (!list) throw new RequestError("invalid_parameter", `list must be one of ${lists.join(", ")}`);
    const scope = new URLSearchParams(this.getAttribute("scope") ?? "");
    for (const paging of ["limit", "include_total"]) scope.delete(paging);
    const count = () => new Client(server, token, interactive)[list](scope).snapshot({ signal });
    return count().catch((error: RequestError) => {
      // Where the server would give what a purge has left, the element shows that, with a note.
      if (error.code !== "purged" || error.status) throw error;
      scope.set("retained_only", "true");
      return count();
    });
  }

  #show(value: string, note = "") {
    this.#value.textContent = value;
    this.#note.textContent = note;
  }

  #announce(type: string, detail: object) {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true }));
  }
}

function part(name: string): HTMLElement {
  const element = document.createElement("div");
  element.part.add(name);
  return element;
}

if (!customElements.get("audit-count")) customElements.define("audit-count", AuditCount);
