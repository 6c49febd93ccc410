// <audit-log> shows a customer's own audit log on another application's page. docs/web.md describes it.
//
// The log is the server's own page in a frame. So each element has its own token and state, and neither the host's
// styles nor its keyboard shortcuts meet the log's.
import { colours, type Report, type Saved, type Settings } from "./messages";
import { server } from "./server";

const greetingMilliseconds = 3000;
const savingMilliseconds = 60_000;

const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  :host { display: flex; flex-direction: column; height: 640px }
  :host([hidden]) { display: none }
  iframe { flex: auto; width: 100%; min-height: 0; border: 0; border-radius: inherit;
           color: light-dark(#000, #fff) }
  [part=note]:empty { display: none }
`);

class AuditLog extends HTMLElement {
  static observedAttributes = ["token", "scope"];

  #frame = document.createElement("iframe");
  #note = document.createElement("p");
  #ready = false;
  #preference = matchMedia("(prefers-color-scheme: dark)");

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    this.#note.part.add("note");
    Object.assign(this.#frame, { title: "Audit log", src: new URL("embed", server), referrerPolicy: "no-referrer" });
    this.#frame.onload = () => setTimeout(() => this.#checkGreeted(), greetingMilliseconds);
    root.append(this.#note, this.#frame);
  }

  connectedCallback() {
    this.#ready = false;
    addEventListener("message", this.#receive);
    this.#preference.onchange = () => this.update();
  }

  disconnectedCallback() {
    removeEventListener("message", this.#receive);
    this.#preference.onchange = null;
  }

  attributeChangedCallback() {
    queueMicrotask(() => this.update()); // Attributes that are set together arrive together.
  }

  /** Passes the attributes and the theme to the log. */
  update() {
    if (!this.#ready) return;
    const style = getComputedStyle(this);
    const theme = Object.fromEntries(colours.map((name) => [name, style.getPropertyValue(`--audit-${name}`)]));
    const settings: Settings = {
      token: this.getAttribute("token"),
      scope: this.getAttribute("scope") ?? "",
      theme: { ...theme, sans: style.fontFamily },
      // No property names the scheme in use, which a meta element may also set. The frame's colour shows it.
      scheme: getComputedStyle(this.#frame).color === "rgb(255, 255, 255)" ? "dark" : "light",
    };
    this.#frame.contentWindow?.postMessage(settings, server.origin);
  }

  #receive = ({ source, origin, data }: MessageEvent<Report>) => {
    if (source !== this.#frame.contentWindow || origin !== server.origin) return;
    if (data.type === "save") return save(data);
    const { type, ...detail } = data;
    if (type !== "ready") return this.#announce(type, detail);
    this.#ready = true;
    this.#note.textContent = "";
    this.update();
  };

  /** A browser does not say why a frame stays empty. */
  #checkGreeted() {
    if (this.#ready || !this.isConnected) return;
    const message = `the server cannot be reached, or does not allow ${location.origin}`;
    this.#note.textContent = message;
    this.#announce("error", { code: "unreachable", message });
  }

  #announce(type: string, detail: object) {
    this.dispatchEvent(new CustomEvent(`audit-${type}`, { detail, bubbles: true }));
  }
}

function save({ name, content }: Saved) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), savingMilliseconds);
}

if (!customElements.get("audit-log")) customElements.define("audit-log", AuditLog);
