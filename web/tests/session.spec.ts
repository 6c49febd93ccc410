import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { button, expect, expectWholeList, region, test } from "./page";
import { range, shop } from "./shop";
import { serverURL, Tenant } from "./tenant";

test("the link of `auditapi link` signs in, and leaves no key in the address", async ({ page }) => {
  await page.goto(`${serverURL()}/docs`);
  const entries = await page.evaluate(() => history.length);
  await page.goto(process.env.TEST_LINK ?? "");
  await expect(region(page, "Events").getByRole("link")).toHaveText("0");
  await expect(page).toHaveURL(`${serverURL()}/?tenant=default#/?from=-7d`);
  expect(await page.evaluate(() => history.length)).toBe(entries + 1);
});

test("the link that import prints opens the range that it loaded", async ({ page }, info) => {
  const file = info.outputPath("events.ndjson");
  const times = ["2019-05-01T10:00:00.25Z", "2019-05-03T10:00:00.75Z"];
  writeFileSync(file, times.map((timestamp) => JSON.stringify({ timestamp, activity_type: "A" })).join("\n"));
  const { stdout, stderr } = spawnSync(process.env.TEST_BINARY ?? "", ["import", file], { encoding: "utf8" });
  await page.goto(process.env.TEST_LINK ?? ""); // Into a pipe, import prints no credential.
  await page.goto(/http:\S+#\S+/.exec(stdout + stderr)?.[0] ?? `no link in ${stdout}${stderr}`);
  await expect(region(page, "Events").getByRole("link")).toHaveText("2");
  await expect(page).toHaveURL(/#\/\?from=2019-05-01T10:00:00Z&to=2019-05-03T10:00:01Z$/);
});

test("a shared address asks for a key, refuses a wrong one, and signs out in every tab", async ({ page, context }) => {
  const address = `${serverURL()}/?tenant=shop#/events?${range}&entity_id=O-0`;
  await page.goto(address);
  await page.getByLabel("API key").fill("not-a-key");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("Not signed in");
  await page.getByLabel("API key").fill(Tenant.shop().key);
  await page.keyboard.press("Enter");
  await expectWholeList(page, 2);
  await expect(page).toHaveURL(address);

  const other = await context.newPage();
  await other.goto(address);
  await button(other, "Sign out").click();
  await expect(page.getByLabel("API key")).toBeVisible();
  expect(await page.evaluate(() => sessionStorage.length + localStorage.length)).toBe(0);
});

test("a pinned key opens inside its pin, keeps it, and is offered only what it may see", async ({ page }) => {
  await page.goto(Tenant.shop().narrowed("read", "metadata.partner_id=p-1").link(`/?${range}`));
  const inside = shop.filter((event) => event.metadata?.partner_id === "p-1");
  await expect(region(page, "Events").getByRole("link")).toHaveText(String(inside.length));
  await expect(page.locator(".chip")).toHaveText("pinned metadata.partner_id p-1");
  await expect(page).toHaveURL(/&metadata.partner_id=p-1$/);
  await expect(page.getByLabel("Screens").getByRole("link")).toHaveText([
    "Overview",
    "Events",
    "Entities",
    "Breakdown",
  ]);
  await expect(page.getByLabel("Loading")).toHaveCount(0);
  await expect(page.getByRole("alert")).toHaveCount(0);

  await page.keyboard.type("/O-2");
  await expect(page.getByRole("dialog")).toContainText("Nothing inside your pin has exactly this id");
  await page.keyboard.type("1\n");
  await expect(page).toHaveTitle(/^O-21/);
  await expectWholeList(page, 3);
  await page.getByRole("link", { name: "order-21" }).first().click();
  await expect(page).toHaveURL(/#\/events\?correlation_id=order-21&metadata.partner_id=p-1$/);
  await expectWholeList(page, 3);
});
