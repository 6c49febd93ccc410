// An OpenID Connect provider for the tests. It checks PKCE as a real one does, and signs in whoever is named.
import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";

const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const grants = new Map<string, URLSearchParams>();

function jwt(claims: object) {
  const signed = [{ alg: "RS256" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

export async function provider(request: IncomingMessage, response: ServerResponse) {
  const {
    origin: iss,
    pathname,
    search,
    searchParams: asked,
  } = new URL(request.url ?? "", `http://${request.headers.host}`);
  const json = (body: object, status = 200) =>
    response
      .writeHead(status, { "Content-Type": "application/json", "Access-Control-Allow-Origin": "*" })
      .end(JSON.stringify(body));

  if (pathname === "/keys") return json({ keys: [publicKey.export({ format: "jwk" })] });
  if (pathname === "/authorize") {
    const form = `<form method=post action="/decide${search}"><input name=user aria-label=User><input name=tenant aria-label=Tenant>`;
    return response.writeHead(200, { "Content-Type": "text/html" }).end(`${form}<button>Go on</button></form>`);
  }
  const sent = new URLSearchParams(await text(request));
  if (pathname === "/decide") {
    const code = randomUUID();
    grants.set(code, new URLSearchParams([...asked, ...sent]));
    const outcome = sent.get("user") ? `code=${code}` : "error=access_denied";
    return response
      .writeHead(303, { Location: `${asked.get("redirect_uri")}?${outcome}&state=${asked.get("state")}` })
      .end();
  }
  if (pathname !== "/token") {
    return json({
      issuer: iss,
      authorization_endpoint: `${iss}/authorize`,
      token_endpoint: `${iss}/token`,
      jwks_uri: `${iss}/keys`,
    });
  }

  const grant = grants.get(sent.get("code") ?? "");
  grants.delete(sent.get("code") ?? "");
  const challenge = createHash("sha256")
    .update(sent.get("code_verifier") ?? "")
    .digest("base64url");
  if (grant?.get("code_challenge") !== challenge || grant.get("redirect_uri") !== sent.get("redirect_uri")) {
    return json({ error: "invalid_grant" }, 400);
  }
  const iat = Math.floor(Date.now() / 1000);
  const person = { iss, iat, exp: iat + 600, sub: grant.get("user"), tenant: grant.get("tenant"), roles: ["auditors"] };
  return json({
    token_type: "Bearer",
    id_token: jwt({ ...person, aud: grant.get("client_id"), nonce: grant.get("nonce") }),
    // As at real providers, an access token for no particular API is opaque.
    access_token: grant.has("audience") ? jwt({ ...person, aud: grant.get("audience") }) : randomUUID(),
  });
}
