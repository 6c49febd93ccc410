// What <audit-log> and the page in its frame say to each other.

/** The colours that a host may set, each as the custom property `--audit-NAME`. */
export const colours = ["accent", "text", "muted", "surface", "page", "line"];

export interface Settings {
  token: string | null;
  scope: string;
  /** Values for the frame's own custom properties, by name. An empty one leaves the default. */
  theme: Record<string, string>;
  /** Set if the host has no dark mode. It then gets no dark log, whatever the system prefers. */
  light: boolean;
}

/** A file for the host's page to save. In Firefox, a download inside the frame would breach the host's `frame-src`. */
export interface Saved {
  name: string;
  content: Blob;
}

export type Report =
  { type: "ready" } | { type: "renew" } | ({ type: "save" } & Saved) | { type: "error"; code: string; message: string };
