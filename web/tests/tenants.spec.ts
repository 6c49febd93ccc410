import { button, expect, expectWholeList, extent, rows, test } from "./page";
import { serverURL, Tenant } from "./tenant";

const event = (activity_type: string) => ({ timestamp: "2026-03-02T12:00:00Z", activity_type, actor: { name: "Ada" } });

test("an address opens its own tenant, whichever others are open", async ({ page, context }) => {
  const [first, second] = [Tenant.create(), Tenant.create()];
  await Promise.all([first.append([event("FIRST")]), second.append([event("SECOND")])]);
  const addresses = [];
  for (const tenant of [first, second]) {
    const tab = await context.newPage();
    await tab.goto(tenant.link("/events"));
    await expect(tab.locator(".caller")).toContainText(`${tenant.name} as ${(await tenant.call("/v1/me")).name}`);
    addresses.push(tab.url());
  }

  for (const [index, activity] of [/FIRST/, /SECOND/].entries()) {
    await page.goto(addresses[index] ?? "");
    await expect(rows(page)).toHaveText([activity]);
  }
  await page.goBack();
  await expect(rows(page)).toHaveText([/FIRST/]);

  const unnamed = await context.newPage();
  await unnamed.goto(`${serverURL()}/#/events`);
  await button(unnamed, new RegExp(`^Continue in ${second.name}`)).click();
  await expect(rows(unnamed)).toHaveText([/SECOND/]);

  await unnamed.goto(`${addresses[0]}?key=${second.key}`);
  await expect(unnamed.getByRole("alert")).toContainText(`that key is of tenant ${second.name}`);
  await expect(rows(unnamed)).toHaveCount(0);
});

test("signing out reaches a tab that is on another page", async ({ page, context }) => {
  await page.goto(Tenant.shop().link("/entity?entity_type=Order&entity_id=O-0"));
  await expectWholeList(page, 2);
  const other = await context.newPage();
  await other.goto(page.url());
  await expectWholeList(other, 2);
  await other.getByRole("link", { name: "API", exact: true }).click();
  await expect(other).toHaveURL(/docs$/);

  await button(page, "Sign out").click();
  await other.goBack();
  await expect(other.getByLabel("API key")).toBeVisible();
  expect(await other.evaluate(() => sessionStorage.length)).toBe(0);
  await page.reload();
  await expect(page.getByLabel("API key")).toBeVisible();
  await expect(extent(page)).toHaveCount(0);
});
