// A module has no `currentScript`, and a classic script no `import.meta`. A stack names the file in either.
const script =
  (document.currentScript as HTMLScriptElement | null)?.src ?? /https?:\/\/\S+\.js/.exec(Error().stack ?? "")?.[0];

/** The server that this script came from, which is the only one that gets a token. */
export const server = new URL("..", script);
