import { button, expect, expectWholeList, exported, region, rows, test } from "./page";
import { Tenant } from "./tenant";

test("changed paths and drift are read only on Reveal, and lead to their events", async ({ page }) => {
  const tenant = Tenant.create();
  const at = (minute: number, id: string, activity_type: string, values = {}, outcome = "success") => ({
    timestamp: `2026-03-02T12:${minute}:00Z`,
    activity_type,
    outcome,
    entity: { type: "Car", id, ...values },
  });
  const edit = (before_value: object, after_value: object) => ({ before_value, after_value });
  await tenant.append([
    at(10, "a", "VIEWED"),
    at(11, "a", "EDITED", edit({ "list price": 1 }, { "list price": 2 })),
    at(40, "a", "SOLD", {}, "failure"),
    at(10, "b", "PAINTED", edit({ colour: "red" }, { colour: "blue" })),
    at(20, "b", "REPAINTED", edit({ colour: "green" }, { colour: "black" })),
  ]);
  await page.goto(tenant.link("/changes"));
  await expect(button(page, "Reveal")).toBeVisible();
  expect(await tenant.restrictedReads()).toBe(0);
  await button(page, "Reveal").click();

  const paths = rows(region(page, "Changed paths"));
  await expect(paths).toHaveText([/^colour21/, /^"list price"110% of 1100% of 1$/]);
  await page.getByLabel("Window").selectOption("10m");
  await expect(paths.last()).toHaveText(/0% of 1–\s*$/);

  const drifted = rows(region(page, "drifted entities"));
  await expect(drifted).toHaveText([/bCar1colour2026-03-02 12:20/]);
  expect(await exported(page)).toMatchObject([{ id: "b" }]);
  await drifted.getByRole("link", { name: "the event before" }).click();
  await expect(page.getByRole("complementary").getByRole("heading")).toHaveText(/^PAINTED/);

  await paths.getByText("list price").click();
  await expectWholeList(page, 1);
  await expect(rows(page)).toHaveText([/EDITED/]);
});
