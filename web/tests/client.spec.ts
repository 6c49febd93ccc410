// What the page and its element gain from the TypeScript client, in a real browser.
import { button, expect, expectWholeList, test } from "./page";
import { shop } from "./shop";
import { Tenant } from "./tenant";

test("a request that is never answered becomes an error", async ({ page }) => {
  await page.clock.install();
  await page.route(/limit=200/, () => {}, { times: 1 });
  const asked = page.waitForRequest(/limit=200/);
  await page.goto(Tenant.shop().link("/entities?entity_id=O-1"));
  await asked;
  await page.clock.fastForward(30_000);
  await expect(page.getByRole("alert")).toContainText("did not answer within 30 s");
  await button(page, "Try again").click();
  await expectWholeList(page, 1);
});

test("a list whose count is right but which repeats an event is an error", async ({ page }) => {
  await page.route(/limit=200/, async (route) => {
    const answer = await (await route.fetch()).json();
    expect(answer.total_in_scope).toBe(shop.length);
    await route.fulfill({ json: { ...answer, items: answer.items.with(1, answer.items[0]) } });
  });
  await page.goto(Tenant.shop().link("/events"));
  await expect(page.getByRole("alert")).toContainText("item 2 repeats the one before it");
});

test("a timeline whose search for what started it ends early is an error", async ({ page }) => {
  const [tenant, timestamp] = [Tenant.create(), "2026-03-02T12:00:00Z"];
  await tenant.append([
    { timestamp, activity_type: "START", target_flow: { correlation_id: "root" } },
    { timestamp, activity_type: "STEP", parent_flow: { correlation_id: "root" } },
  ]);
  await page.route(/\/v1\/events\?.*fields=activity_type%2Coutcome%2Cerror_code%2Cparent_flow/, async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), items: [] } });
  });
  await page.goto(tenant.link("/flow?correlation_id=root"));
  await expect(page.getByRole("alert")).toContainText("the walk ended after 0 of 1 items");
});
