import { button, expect, rows, test } from "./page";
import { Tenant } from "./tenant";

const history = "/entity?entity_type=Car&entity_id=c-1";

// JSON.parse would make the two serials equal, and lose the first tag.
const repriced = `{"timestamp": "2026-03-02T12:00:00Z", "activity_type": "REPRICED", "actor": {"id": "u", "name": "Ada"},
  "entity": {"type": "Car", "id": "c-1",
    "before_value": {"colour": "red", "price": {"net": 100}, "serial": 9007199254740992, "tag": "a", "tag": "z", "old": []},
    "after_value":  {"colour": "red", "price": {"net": 90},  "serial": 9007199254740993, "tag": "b", "tag": "z", "price.net": 1}}}`;

test("restricted values are read only on Reveal, which is recorded, and the diff is exact", async ({ page }) => {
  const tenant = Tenant.create();
  await tenant.append([repriced]);
  const recorded = async () => (await tenant.call("/v1/events?log=system&limit=0")).total_in_scope;
  const before = await recorded();

  await page.goto(tenant.link(history));
  await expect(rows(page)).toHaveText([/REPRICED/]);
  await expect(page.locator(".reveal")).toContainText("the read is recorded");
  expect(await recorded()).toBe(before);

  await button(page, "Reveal").click();
  await expect(page.locator(".diff dt")).toHaveText(["price.net", "serial", "tag", "old", '["price.net"]']);
  await expect(page.locator("del")).toHaveText(["100", "9007199254740992", '"a"', "[]"]);
  await expect(page.locator("ins")).toHaveText(["90", "9007199254740993", '"b"', "1"]);
  await button(page, "Show 2 unchanged values").click();
  await expect(page.locator(".diff")).toContainText('"red"');
  expect(await recorded()).toBe(before + 1);

  await page.reload();
  await rows(page).getByText("REPRICED").click();
  const panel = page.getByRole("complementary");
  await expect(panel).toContainText("actor.id");
  await expect(page.locator("body")).not.toContainText(/Ada|serial/);
  await button(panel, "Reveal").click();
  await expect(panel).toContainText("Ada");
  expect(await recorded()).toBe(before + 2);
});

test("a key that may not reveal is told so, and keeps the rest", async ({ page }) => {
  await page.goto(Tenant.shop().narrowed("read").link("/entity?entity_type=Order&entity_id=O-0"));
  await expect(page.locator(".reveal")).toContainText("you may not reveal them");
  await expect(button(page, "Reveal")).toHaveCount(0);
  await expect(rows(page)).toHaveText([/CHARGED/, /PLACED/]);
});
