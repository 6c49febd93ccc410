import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { button, expect, rows, search, searchBox, test, visit } from "./page";
import { serverURL, Tenant } from "./tenant";

async function expectAccessible(page: Page, what: string) {
  await expect(page.getByLabel("Loading")).toHaveCount(0);
  const repeats = ".reference section:nth-of-type(n + 5)"; // They are made like the first, and would take a minute.
  const { violations } = await new AxeBuilder({ page }).exclude(repeats).setLegacyMode().analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect
    .soft(
      serious.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
      what,
    )
    .toEqual([]);
}

test("axe finds nothing serious on any screen", async ({ page }) => {
  await page.goto(`${serverURL()}/?tenant=shop`);
  await expectAccessible(page, "signing in");
  const lists = ["/", "/entities", "/flows", "/steps", "/breakdown", "/events"].map((path) => `${path}?entity_id=O-5`);
  for (const screen of [...lists, "/flow?correlation_id=order-5", "/entity?entity_id=O-5"]) {
    await visit(page, Tenant.shop().link(screen));
    await expectAccessible(page, screen);
  }
  await rows(page).first().locator("a.open").click();
  await expectAccessible(page, "an event");
  await page.emulateMedia({ colorScheme: "dark" });
  await expectAccessible(page, "an event in the dark");
  for (const opener of [/^All time/, "+ Filter", "Export", "Alert on this"]) {
    await button(page, opener).click();
    await expectAccessible(page, String(opener));
    await page.keyboard.press("Escape");
  }
  await search(page, "colour = red");
  await expect(page.getByRole("alert")).toBeVisible();
  await expectAccessible(page, "a bad filter");
  await searchBox(page).fill("act");
  await expectAccessible(page, "completions");
});

test("axe finds nothing serious among alerts and changes, in the reference, or in <audit-log>", async ({ page }) => {
  const tenant = await Tenant.withEverything();
  await visit(page, tenant.link("/alerts"));
  await expectAccessible(page, "alerts");
  await page.getByRole("link", { name: "0 delivered" }).click();
  await expectAccessible(page, "deliveries");
  await page.goto(tenant.link("/changes"));
  await button(page, "Reveal").click();
  await expect(rows(page).first()).toBeVisible();
  await expectAccessible(page, "changes");
  await page.goto(`${serverURL()}/docs`);
  await expect(page.locator("#listEvents")).toBeVisible();
  await expectAccessible(page, "the reference");

  // Outside a frame, the element's page is its own parent, and so takes its settings from itself.
  await page.goto(`${serverURL()}/embed`);
  await page.evaluate((token) => postMessage({ token, scope: "", theme: {}, scheme: "light" }), tenant.key);
  await expect(rows(page).first()).toBeVisible();
  await expectAccessible(page, "the element's page");
});
