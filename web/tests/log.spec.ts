import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import type { Page } from "@playwright/test";
import { button, expect, exported, hasColour, rows, search, searchBox, test } from "./page";
import { serverURL, Tenant } from "./tenant";

const timestamp = "2026-03-02T12:00:00Z";

async function twoCustomers() {
  const tenant = Tenant.create();
  const order = (customer: string, name: string) => ({
    timestamp,
    activity_type: "ORDERED",
    actor: { id: "u1", name, context: { ip: "192.0.2.1" } },
    entity: { type: "Order", id: `${customer}-order` },
    metadata: { customer },
  });
  await tenant.append([order("bakery", "Ada"), order("garage", "Bea")]);
  const token = async (customer: string) => {
    const terms = {
      pin: { "metadata.customer": [customer] },
      restricted: ["actor.name"],
      subject: `${customer}-viewer`,
    };
    return (await tenant.call("/v1/tokens", JSON.stringify(terms))).token as string;
  };
  return { tenant, token };
}

const element = (page: Page, n = 0) => page.locator("audit-log").nth(n);
const frame = (page: Page, n = 0) => element(page, n).locator("iframe").contentFrame();
const set = (page: Page, n: number, name: string, value: string) =>
  element(page, n).evaluate((log, [name = "", value = ""]) => log.setAttribute(name, value), [name, value]);

test("one customer's <audit-log> lists, finds, shows and exports their events, and nothing of another's", async ({
  page,
}) => {
  const { tenant, token } = await twoCustomers();
  await page.goto(`${process.env.TEST_HOST_ORIGIN}/logs`);
  const entries = await page.evaluate(() => history.length);
  await set(page, 0, "token", await token("bakery"));
  await set(page, 1, "token", await token("garage"));
  const [bakery, garage] = [frame(page, 0), frame(page, 1)];
  await expect(rows(bakery)).toHaveText([/bakery-order.*Ada/]);
  await expect(rows(garage)).toHaveText([/garage-order.*Bea/]);
  expect(await exported(bakery)).toMatchObject([{ actor: { name: "Ada" }, metadata: { customer: "bakery" } }]);

  await searchBox(bakery).fill("metadata.customer = ");
  await expect(bakery.getByRole("listbox").getByRole("option")).toHaveText(["bakery 1"]);
  await search(bakery, 'metadata.customer = garage OR entity.id:garage OR actor.name = "Bea"');
  await expect(bakery.getByText("No events in this scope")).toBeVisible();
  await search(bakery, "actor.context.ip:*");
  await expect(bakery.getByRole("alert")).toContainText("forbidden");
  await search(bakery, "NOT metadata.customer = nobody");
  await expect(rows(bakery)).toHaveText([/bakery-order/]);
  await expect(button(bakery, "Alert on this")).toHaveCount(0);

  await rows(bakery).getByRole("link", { name: "Ada" }).click(); // Both have an actor u1.
  await expect(bakery.getByRole("heading", { level: 1 })).toHaveText("Actor u1");
  await expect(rows(bakery)).toHaveText([/bakery-order/]);
  await rows(bakery).getByText("ORDERED").click();
  await expect(bakery.getByRole("complementary")).toContainText("actor.nameAda");
  await expect(bakery.locator("body")).not.toContainText(/garage|Bea|192\.0|Reveal/);
  await bakery.getByRole("complementary").getByLabel("Close").click();
  await button(bakery, /^Find by id/).click();
  await bakery.getByRole("combobox", { name: "The id" }).fill("garage-order");
  await expect(bakery.getByRole("dialog")).toContainText("Nothing inside your pin");
  await button(bakery, "Close").click();
  expect(await page.evaluate(() => history.length)).toBe(entries);

  await set(page, 0, "scope", "metadata.customer=garage");
  await expect(bakery.getByRole("alert")).toContainText("outside_pin");
  await expect(rows(bakery)).toHaveCount(0);

  await rows(garage).getByText("ORDERED").click();
  await set(page, 1, "token", await token("bakery"));
  await expect(rows(garage)).toHaveText([/bakery-order/]);
  await expect(garage.locator("body")).not.toContainText(/garage|Bea/);

  const { items } = await tenant.call("/v1/events?log=system&metadata.subject=garage-viewer&limit=1");
  expect(items).toMatchObject([
    { activity_type: "restricted_read", actor: { id: (await tenant.call("/v1/me")).name } },
  ]);
});

test("<audit-log> takes the host's colours, and asks for a new token in time and keeps its place", async ({ page }) => {
  const { token } = await twoCustomers();
  await page.clock.install();
  await page.emulateMedia({ colorScheme: "dark" }); // The host has no dark mode.
  await page.goto(`${process.env.TEST_HOST_ORIGIN}/logs`);
  await element(page).evaluate((log) => {
    log.style.setProperty("--audit-accent", "rgb(1, 2, 3)");
    log.addEventListener("audit-renew", () => log.classList.add("asked"));
  });
  await set(page, 0, "token", await token("bakery"));
  await rows(frame(page)).getByText("ORDERED").click();
  const link = frame(page).getByRole("complementary").getByRole("link", { name: "Only this: activity_type" });
  await expect(link).toHaveCSS("color", "rgb(1, 2, 3)");
  await expect(frame(page).getByRole("complementary")).toHaveCSS("background-color", "rgb(255, 255, 255)");

  await expect(element(page)).not.toHaveClass("asked");
  await page.clock.fastForward("14:30");
  await expect(element(page)).toHaveClass("asked");
  const renewed = await token("bakery");
  const checked = page.waitForResponse(/v1\/me/);
  await set(page, 0, "token", renewed);
  await (await checked).finished();
  const [request] = await Promise.all([
    page.waitForRequest(/metadata.customer/),
    button(frame(page), "Refresh").press("Enter"),
  ]);
  expect(request.headers().authorization).toBe(`Bearer ${renewed}`);
  await expect(link).toBeVisible();
});

test("<audit-log> is dark exactly when its host is", { tag: "@chromium" }, async ({ page }) => {
  const { token } = await twoCustomers();
  await page.goto(`${process.env.TEST_HOST_ORIGIN}/logs`);
  await set(page, 0, "token", await token("bakery"));
  const [light, dark] = ["rgb(245, 246, 248)", "rgb(15, 18, 22)"];
  const expectPage = (colour: string) => expect(frame(page).locator("body")).toHaveCSS("background-color", colour);
  const restyle = (scheme: string) =>
    element(page).evaluate((log: HTMLElement & { update(): void }, scheme) => {
      log.style.colorScheme = scheme;
      log.update();
    }, scheme);
  await expect(frame(page).locator("canvas")).toBeVisible();
  await expectPage(light);

  await restyle("dark");
  await expectPage(dark);
  await expect.poll(() => hasColour(frame(page).locator("canvas"), "95,105,119")).toBe(true);

  await page.evaluate(() =>
    document.head.append(
      Object.assign(document.createElement("meta"), { name: "color-scheme", content: "light dark" }),
    ),
  );
  await restyle("");
  await expectPage(light);
  await page.emulateMedia({ colorScheme: "dark" });
  await expectPage(dark);
});

test("<audit-log> shows nothing on an origin that is not allowed, and says why", async ({ context }) => {
  const page = await context.newPage();
  await page.goto(`${process.env.TEST_OTHER_ORIGIN}/logs`);
  await set(page, 0, "token", Tenant.shop().key);
  await expect(element(page).locator("[part=note]")).toContainText(`does not allow ${process.env.TEST_OTHER_ORIGIN}`);
});

test("the example shop shows each customer their own orders", async ({ page }) => {
  const [binary, origin = ""] = [`${process.env.TEST_BINARY}-shop`, process.env.TEST_SHOP_ORIGIN];
  execFileSync("go", ["build", "-buildvcs=false", "-o", binary, "../examples/shop"], { stdio: "inherit" });
  const env = { AUDITAPI_URL: serverURL(), AUDITAPI_KEY: Tenant.create().key };
  const shop = spawn(binary, ["--addr", new URL(origin).host], { env });
  try {
    await once(shop.stderr, "data");
    await page.goto(origin);
    for (const customer of ["Bakery", "Garage"]) {
      await page.getByRole("link", { name: customer }).click();
      await button(page, "Place an order").click();
      await expect(rows(frame(page))).toHaveText([new RegExp(`ORDER_PLACED.*${customer} manager`)]);
    }
  } finally {
    shop.kill();
  }
});
