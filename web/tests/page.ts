import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect, type FrameLocator, type Locator, type Page } from "@playwright/test";
import { serverURL } from "./tenant";

export { expect };

/** Every test also fails on an uncaught error, a breach of the policy, a request elsewhere, or a key in a request line. */
export const test = base.extend({
  page: async ({ page, context, browserName }, use) => {
    if (browserName === "firefox") goToFragmentsByScript(page);
    const faults: string[] = [];
    const { TEST_HOST_ORIGIN, TEST_OTHER_ORIGIN, TEST_SHOP_ORIGIN, TEST_ISSUER } = process.env;
    const origins = [serverURL(), TEST_HOST_ORIGIN, TEST_OTHER_ORIGIN, TEST_SHOP_ORIGIN, TEST_ISSUER];
    // Firefox reports a refusal by CORS in this way too, even one that the page handles.
    context.on(
      "weberror",
      (error) => /^Cross-Origin Request Blocked/.test(String(error.error())) || faults.push(String(error.error())),
    );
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

/** Over BiDi, `goto` may wait for ever for a new fragment that the page replaces at once, as it does one with a key. */
function goToFragmentsByScript(page: Page) {
  const goto = page.goto.bind(page);
  page.goto = async (address, options) => {
    if (!address.includes("#") || address.split("#")[0] !== page.url().split("#")[0]) return goto(address, options);
    await page.evaluate((address) => location.assign(address), address);
    return null;
  };
}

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

/** Exports what the screen shows, and returns the items of that many files. */
export async function exported(page: Page | FrameLocator, files = 1): Promise<Record<string, unknown>[]> {
  const dialog = page.getByRole("dialog");
  await button(page, "Export").click();
  await dialog.getByLabel("Format").selectOption("ndjson");
  await button(dialog, "Start").click();
  const links = dialog.getByRole("link", { name: /^Save \d/ });
  await expect(links).toHaveCount(files);
  let text = "";
  for (const link of await links.all()) text += await saved(link);
  await button(dialog, "Close").click();
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** Clicks a link to a file, and returns where the browser has saved that. */
export async function save(link: Locator): Promise<string> {
  const name = (await link.getAttribute("download")) ?? "";
  const path = test.info().outputPath(name);
  const folder = test.info().project.use.launchOptions?.downloadsPath;
  if (folder) {
    // Over BiDi, no event tells of the download of a blob. Firefox writes it to a file NAME.part, and renames that.
    await link.click();
    const saved = () => existsSync(join(folder, name)) && !readdirSync(folder).some((file) => file.endsWith(".part"));
    await expect.poll(saved).toBe(true);
    renameSync(join(folder, name), path);
  } else {
    const [download] = await Promise.all([link.page().waitForEvent("download"), link.click()]);
    await download.saveAs(path);
  }
  return path;
}

export const saved = async (link: Locator) => readFileSync(await save(link), "utf8");

/** Follows "Only this" or "Not this" of the value in a cell or a field. */
export async function narrow(value: Locator, how: "Only this" | "Not this") {
  await value.hover();
  await value.getByRole("link", { name: how }).click();
}

export const searchBox = (within: Page | FrameLocator) => within.getByRole("combobox", { name: "Search" });

export async function search(within: Page | FrameLocator, filter: string) {
  await searchBox(within).fill(filter);
  await searchBox(within).press("Enter");
}

/** Whether a canvas has a pixel of a colour, such as "255,0,0". */
export const hasColour = (canvas: Locator, rgb: string) =>
  canvas.evaluate((canvas: HTMLCanvasElement, rgb) => {
    return canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data.join().includes(rgb);
  }, rgb);
