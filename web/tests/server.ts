// Runs the real binary on a private PostgreSQL for the whole suite, and describes it in the environment.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { provider } from "./provider";
import { shop } from "./shop";
import { Tenant } from "./tenant";

export default async function start() {
  const folder = mkdtempSync(join(tmpdir(), "auditapi-web-"));
  chmodSync(folder, 0o711); // Under root, PostgreSQL runs as another user.
  const binary = join(folder, "auditapi");
  const [host, other, issuer, spare] = [
    await listen(application),
    await listen(application),
    await listen(provider),
    await listen(application),
  ];
  spare.close(); // Its port is for the example shop.

  for (const name of Object.keys(process.env)) if (/^(AUDITAPI_|DATABASE_URL$)/.test(name)) delete process.env[name];
  Object.assign(process.env, {
    AUDITAPI_DATA_DIR: join(folder, "data"),
    AUDITAPI_ALLOWED_ORIGINS: `${host.origin},${spare.origin}`,
    TEST_HOST_ORIGIN: host.origin,
    TEST_SHOP_ORIGIN: spare.origin,
    TEST_ISSUER: issuer.origin,
    TEST_BINARY: binary,
    TEST_OTHER_ORIGIN: other.origin,
  });

  let stopServer = async () => {};
  async function stop() {
    await stopServer();
    rmSync(folder, { recursive: true });
  }
  try {
    execFileSync("go", ["build", "-buildvcs=false", "-o", binary, "../cmd/auditapi"], { stdio: "inherit" });
    const oidc = {
      issuer: issuer.origin,
      audience: "api",
      "client-id": "page",
      "tenant-claim": "tenant",
      grant: "auditors=read,restricted",
    };
    const flags = Object.entries(oidc).map(([name, value]) => `--oidc-${name}=${value}`);
    const server = spawn(binary, ["serve", "--addr", "127.0.0.1:0", "--webhook-allow=127.0.0.1/32", ...flags]);
    const exited = once(server, "exit");
    stopServer = async () => void (server.kill() && (await exited));

    let output = "";
    await new Promise<void>((resolve, reject) => {
      for (const stream of [server.stdout, server.stderr]) {
        stream.on("data", (chunk) => {
          output += chunk;
          if (output.includes("is listening on")) resolve();
        });
      }
      const fail = () => reject(new Error(`the server did not start:\n${output}`));
      exited.then(fail);
      setTimeout(fail, 120_000).unref();
    });
    process.env.TEST_LINK = execFileSync(binary, ["link"], { encoding: "utf8" }).trim();

    const tenant = Tenant.create("shop");
    await tenant.append(shop);
    process.env.TEST_SHOP_KEY = tenant.key;
  } catch (error) {
    await stop();
    throw error;
  }
  return stop;
}

/** An application of another origin, which loads the elements under a strict policy. */
const application: RequestListener = ({ url }, response) => {
  const { origin } = new URL(process.env.TEST_LINK ?? "");
  const allowed = ["script-src", "connect-src", "frame-src"].map((directive) => `${directive} ${origin}`);
  response.setHeader("Content-Type", "text/html");
  response.setHeader("Content-Security-Policy", `default-src 'none'; img-src 'self'; ${allowed.join("; ")}`);
  response.end(
    url === "/logs"
      ? `<!doctype html><script src="${origin}/assets/audit-log.js"></script><audit-log></audit-log><audit-log></audit-log>`
      : `<!doctype html><script ${url === "/module" ? "type=module" : ""} src="${origin}/assets/audit-count.js"></script>
        <audit-count scope="outcome=failure&amp;metadata.partner_id=p-1">Failures</audit-count>`,
  );
};

async function listen(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}
