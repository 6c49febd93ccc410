// Runs the real binary on a private PostgreSQL for the whole suite, and describes it in the environment.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { shop } from "./shop";
import { Tenant } from "./tenant";

export default async function start() {
  const folder = mkdtempSync(join(tmpdir(), "auditapi-web-"));
  chmodSync(folder, 0o711); // Under root, PostgreSQL runs as another user.
  const binary = join(folder, "auditapi");
  const hosts = await Promise.all([otherApplication(), otherApplication()]);

  for (const name of Object.keys(process.env)) if (/^(AUDITAPI_|DATABASE_URL$)/.test(name)) delete process.env[name];
  Object.assign(process.env, {
    AUDITAPI_DATA_DIR: join(folder, "data"),
    AUDITAPI_ALLOWED_ORIGINS: hosts[0],
    TEST_BINARY: binary,
    TEST_OTHER_ORIGIN: hosts[1],
  });

  let stopServer = async () => {};
  async function stop() {
    await stopServer();
    rmSync(folder, { recursive: true });
  }
  try {
    execFileSync("go", ["build", "-buildvcs=false", "-o", binary, "../cmd/auditapi"], { stdio: "inherit" });
    const server = spawn(binary, ["serve", "--addr", "127.0.0.1:0"]);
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

/** Serves an application of another origin that loads the element under a strict policy, and returns that origin. */
async function otherApplication(): Promise<string> {
  const host = createServer((request, response) => {
    const { origin } = new URL(process.env.TEST_LINK ?? "");
    response.setHeader("Content-Type", "text/html");
    response.setHeader("Content-Security-Policy", `default-src 'none'; script-src ${origin}; connect-src ${origin}`);
    response.end(`<!doctype html><script ${request.url === "/module" ? "type=module" : ""} src="${origin}/assets/audit-count.js"></script>
      <audit-count scope="outcome=failure&amp;metadata.partner_id=p-1">Failures</audit-count>`);
  });
  await once(host.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(host.address() as AddressInfo).port}`;
}
