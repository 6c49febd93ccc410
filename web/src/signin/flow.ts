// OpenID Connect's authorization code flow, with PKCE. It has a page of its own, so that the page that shows events
// can keep a policy under which it connects to no other host.
import * as oauth from "oauth4webapi";
import { interactive } from "../api/interactive";
import { storeKey } from "../state/stored";
import { loadProvider } from "./provider";

/** What is kept while the user is at the provider. */
interface Attempt {
  verifier: string;
  state: string;
  nonce: string;
  /** The tenant and the fragment of the address to come back to. */
  tenant: string | null;
  hash: string;
}

const attemptItem = "auditapi-sign-in";

/** Takes the step that the address calls for, and returns where the browser goes next. */
export async function nextAddress(): Promise<string> {
  const { search, hash, origin, pathname } = location;
  const parameters = new URLSearchParams(search);
  history.replaceState(null, "", pathname); // The code is for one use, and no history's.
  if (!isSecureContext) throw new Error("a browser allows it only on a page that is served by https");

  const { issuer, client_id, audience, scope } = await loadProvider();
  if (!issuer) throw new Error("this server has no --oidc-issuer");
  // The server takes an http issuer only on loopback.
  const options = {
    [oauth.allowInsecureRequests]: issuer.startsWith("http:"),
    signal: () => AbortSignal.timeout(interactive.timeout),
  };
  const discovery = await oauth.discoveryRequest(new URL(issuer), options);
  const provider = await oauth.processDiscoveryResponse(new URL(issuer), discovery);
  const redirect_uri = origin + pathname;

  if (!parameters.has("state") && !parameters.has("error")) {
    const attempt: Attempt = {
      verifier: oauth.generateRandomCodeVerifier(),
      state: oauth.generateRandomState(),
      nonce: oauth.generateRandomNonce(),
      tenant: parameters.get("tenant"),
      hash,
    };
    sessionStorage.setItem(attemptItem, JSON.stringify(attempt));
    const address = new URL(provider.authorization_endpoint ?? "");
    const asked = {
      response_type: "code",
      client_id,
      redirect_uri,
      scope,
      state: attempt.state,
      nonce: attempt.nonce,
      ...(audience !== client_id && { audience }),
      code_challenge: await oauth.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
    };
    for (const [name, value] of Object.entries(asked)) address.searchParams.set(name, value);
    return address.href;
  }

  const attempt: Attempt | null = JSON.parse(sessionStorage.getItem(attemptItem) ?? "null");
  sessionStorage.removeItem(attemptItem);
  if (!attempt) throw new Error("this tab has not started to sign in");
  const client = { client_id };
  const code = oauth.validateAuthResponse(provider, client, parameters, attempt.state);
  const answer = await oauth.authorizationCodeGrantRequest(
    provider,
    client,
    oauth.None(),
    code,
    redirect_uri,
    attempt.verifier,
    options,
  );
  const tokens = await oauth.processAuthorizationCodeResponse(provider, client, answer, {
    expectedNonce: attempt.nonce,
    requireIdToken: true,
  });
  // The API wants the token that is addressed to it, and an ID token is addressed to the client.
  storeKey(attempt.tenant, (audience === client_id && tokens.id_token) || tokens.access_token);
  return `./${attempt.tenant ? `?${new URLSearchParams({ tenant: attempt.tenant })}` : ""}${attempt.hash}`;
}
