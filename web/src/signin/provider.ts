import { interactive } from "../api/interactive";

/** How the page signs people in. Without `issuer`, it does not. */
export interface Provider {
  issuer?: string;
  client_id: string;
  audience: string;
  scope: string;
}

export async function loadProvider(): Promise<Provider> {
  const response = await fetch("sign-in.json", { signal: AbortSignal.timeout(interactive.timeout) });
  if (!response.ok) throw new Error(`sign-in.json: the server answered ${response.status}`);
  return response.json();
}
