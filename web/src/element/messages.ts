// What <audit-log> and the page in its frame say to each other.

/** The colours that a host may set, each as the custom property `--audit-NAME`. */
export const colours = ["accent", "text", "muted", "surface", "page", "line"];

export interface Settings {
  token: string | null;
  scope: string;
  /** Values for the frame's own custom properties, by name. An empty one leaves the default. */
  theme: Record<string, string>;
  /** The one that the host is shown in, which need not be the one that the system prefers. */
  scheme: "light" | "dark";
}

/** A file for the host's page to save. In Firefox, a download inside the frame would breach the host's `frame-src`. */
export interface Saved {
  name: string;
  content: Blob;
}

export type Report =
  { type: "ready" } | { type: "renew" } | ({ type: "save" } & Saved) | { type: "error"; code: string; message: string };
