import { button, expect, expectWholeList, extent, hasColour, region, rows, test, visit } from "./page";
import { failures, range } from "./shop";
import { serverURL, Tenant } from "./tenant";

test("loading, empty and error states", async ({ page }) => {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(/limit=200/, (route) => released.then(() => route.continue()), { times: 1 });
  await page.goto(Tenant.shop().link("/entities?from=2030-01-01&entity_id=O-1"));
  await expect(region(page, "entities").getByLabel("Loading")).toBeVisible();
  await expect(extent(page)).toBeEmpty();
  release();
  await expect(page.getByText("No entities in this scope")).toBeVisible();
  await page.getByRole("link", { name: "Search all time" }).click();
  await expectWholeList(page, 1);

  await page.goto(Tenant.shop().link("/events?outcom=failure"));
  await expect(page.getByRole("alert")).toContainText(/outcom.*invalid_parameter/);
  await page.getByRole("link", { name: "Remove outcom failure" }).click();
  await expect(extent(page)).toContainText("Showing 200 of");
});

test("the keyboard alone filters, reads events and finds an id", async ({ page }) => {
  const { keyboard } = page;
  await page.goto(Tenant.shop().link(`/?${range}`));
  await expect(region(page, "Events")).toBeVisible();
  await keyboard.press("2");
  await expect(extent(page)).toContainText("Showing");
  await keyboard.press("f");
  await keyboard.type("outc\n");
  await expect(page.getByRole("option", { name: "failure" })).toBeVisible();
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await expectWholeList(page, failures.length);

  const panel = page.getByRole("complementary");
  await keyboard.type("j\n");
  await expect(panel).toContainText("O-115");
  await keyboard.press("j");
  await expect(panel).toContainText("O-110");
  await keyboard.press("Escape");
  await expect(panel).toBeHidden();
  await expect(page.locator("a.open").nth(1)).toBeFocused();

  await keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Add a filter");
  await keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
  await keyboard.type("/P-7\n");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Entity P-7");
});

// Firefox ESR cannot be told to change its scheme while it runs.
test("dark mode follows the system, in the chart too", { tag: "@chromium" }, async ({ page }) => {
  await page.goto(Tenant.shop().link(`/?${range}`));
  const chartHas = (rgb: string) => hasColour(page.locator("canvas"), rgb);
  await expect.poll(() => chartHas("134,191,174")).toBe(true);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(15, 18, 22)");
  await expect.poll(() => chartHas("63,128,110")).toBe(true);
});

test("no screen is wider than a phone", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  const lists = ["/", "/events", "/entities", "/flows", "/steps", "/breakdown"].map(
    (path) => `${path}?outcome=failure`,
  );
  const subjects = ["/entity?entity_id=O-5", "/actor?actor_id=user-1", "/flow?correlation_id=order-5"];
  const overflow = () =>
    page
      .locator("html, nav, .panel, .scroll:not(figure)")
      .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length);

  for (const screen of [...lists, ...subjects]) {
    await visit(page, Tenant.shop().link(screen));
    await expect(page.getByLabel("Loading")).toHaveCount(0);
    expect(await overflow(), screen).toBe(0);
  }
  const tenant = await Tenant.withEverything();
  await visit(page, tenant.link("/alerts"));
  await expect(rows(page)).toHaveCount(3);
  expect(await overflow(), "/alerts").toBe(0);
  await page.goto(`${serverURL()}/docs`);
  await expect(page.locator("#listEvents")).toBeVisible();
  expect(await overflow()).toBe(0);
});

test("on a phone, signing in fits whatever the names, and the reference starts with how to get a key", async ({
  page,
}) => {
  await page.setViewportSize({ width: 360, height: 740 });
  const overflows = () => page.locator("html").evaluate((html) => html.scrollWidth > html.clientWidth);
  const issuer = "https://a-rather-long-name-of-a-company.eu-central-1.identity.example";
  await page.route("**/sign-in.json", (route) => route.fulfill({ json: { issuer } }));
  await page.goto(`${serverURL()}/?tenant=${"t".repeat(60)}`);
  await expect(page.getByRole("link", { name: "Sign in with" })).toBeVisible();
  expect(await overflows()).toBe(false);

  await page.goto(`${serverURL()}/docs`);
  await expect(page.getByRole("heading", { name: "Getting a key" })).toBeInViewport();
  expect(await overflows()).toBe(false);
});

test("every tab shows at 1024 px, beside a long name of a tenant", async ({ page }) => {
  await page.setViewportSize({ width: 1024, height: 768 });
  await page.goto(Tenant.create().link("/events"));
  await expect(page.getByRole("link", { name: "Alerts" })).toBeInViewport({ ratio: 0.99 });
  await expect(button(page, "Sign out")).toBeInViewport({ ratio: 0.99 });
});
