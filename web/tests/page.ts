import { readFileSync } from "node:fs";
import { test as base, expect, type FrameLocator, type Locator, type Page } from "@playwright/test";
import { serverURL } from "./tenant";

export { expect };

/** Every test also fails on an uncaught error, a breach of the policy, a request elsewhere, or a key in a request line. */
export const test = base.extend({
  page: async ({ page, context }, use) => {
    const faults: string[] = [];
    const { TEST_HOST_ORIGIN, TEST_OTHER_ORIGIN, TEST_SHOP_ORIGIN, TEST_ISSUER } = process.env;
    const origins = [serverURL(), TEST_HOST_ORIGIN, TEST_OTHER_ORIGIN, TEST_SHOP_ORIGIN, TEST_ISSUER];
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
    context.on("request", (request) => {
      const { origin, search } = new URL(request.url());
      const key = request.headers().authorization?.replace("Bearer ", "");
      if (!origins.includes(origin) || (key && search.includes(key))) faults.push(`requested ${request.url()}`);
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const rows = (within: Page | Locator | FrameLocator) => within.locator("tbody tr");
export const extent = (page: Page) => page.locator(".extent");
export const button = (within: Page | Locator | FrameLocator, name: string | RegExp) =>
  within.getByRole("button", { name, exact: true });

/** Scrolls a list to its end, and checks that it then has `n` different rows and says that they are all. */
export async function expectWholeList(page: Page, n: number) {
  await expect(extent(page)).toContainText("Showing");
  await expect(async () => {
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    expect(await extent(page).textContent()).not.toContain(" of ");
  }).toPass({ intervals: [50], timeout: 30_000 });
  await expect(extent(page)).toHaveText(new RegExp(`^Showing ${n > 1 ? "all " : ""}${n} `));
  const targets = await page
    .locator(".listing a.open")
    .evaluateAll((links) => links.map((link) => link.getAttribute("href")));
  expect([targets.length, new Set(targets).size]).toEqual([n, n]);
}

/** Checks that a link shows `n` and opens a list of exactly that many, and comes back. */
export async function expectOpens(link: Locator, n: number) {
  await expect(link).toHaveText(String(n));
  await link.click();
  await expectWholeList(link.page(), n);
  await link.page().goBack();
}

/** Opens a screen with no reload, by way of one that has no rows, so that none is left from the screen before. */
export async function visit(page: Page, address: string) {
  await page.goto(address.replace(/#[^?]*/, "#/nowhere"));
  await expect(page.getByText("There is no such screen")).toBeVisible();
  await page.goto(address);
  await expect(rows(page).first(), address.split("key=")[0]).toBeVisible();
}

/** Exports what the screen shows, and returns the file's items. */
export async function exported(page: Page | FrameLocator): Promise<Record<string, unknown>[]> {
  const dialog = page.getByRole("dialog");
  await button(page, "Export").click();
  await dialog.getByLabel("Format").selectOption("ndjson");
  await button(dialog, "Start").click();
  const save = dialog.getByRole("link", { name: /^Save \d/ });
  const [download] = await Promise.all([dialog.page().waitForEvent("download"), save.click()]);
  const text = readFileSync(await download.path(), "utf8");
  await button(dialog, "Close").click();
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
