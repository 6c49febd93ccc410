import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { button, expect, rows, test, visit } from "./page";
import { serverURL, Tenant } from "./tenant";

async function expectAccessible(page: Page, what: string) {
  await expect(page.getByLabel("Loading")).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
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
  for (const opener of [/^All time/, "+ Filter", "Export"]) {
    await button(page, opener).click();
    await expectAccessible(page, String(opener));
    await page.keyboard.press("Escape");
  }
});
