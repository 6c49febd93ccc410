import { button, expect, rows, test } from "./page";
import { Tenant } from "./tenant";

test("an erased value is shown as erased, and one that was never sent is not", async ({ page }) => {
  const tenant = Tenant.create();
  const entity = { type: "Car", id: "c-1" };
  await tenant.append([
    { timestamp: "2026-03-02T12:00:00Z", activity_type: "VIEWED", actor: { id: "u" }, entity },
    {
      timestamp: "2026-03-02T13:00:00Z",
      activity_type: "REPRICED",
      actor: { id: "u", name: "Ada", context: { ip: "192.0.2.1" } },
      entity: { ...entity, after_value: { price: 90 } },
    },
  ]);
  await tenant.erase("u");

  for (const [screen, marks] of [
    ["/actor?actor_id=u", 2],
    ["/entity?entity_type=Car&entity_id=c-1", 1],
  ] as const) {
    await page.goto(tenant.link(screen));
    await page.reload();
    await button(page, "Reveal").click();
    await expect(rows(page).filter({ hasText: "REPRICED" }).getByText("Erased")).toHaveCount(marks);
    await expect(rows(page).filter({ hasText: "VIEWED" })).not.toContainText("Erased");
  }

  await rows(page).getByText("REPRICED").click();
  const panel = page.getByRole("complementary");
  await button(panel, "Reveal").click();
  await expect(panel.locator(".field").filter({ hasText: "Erased" }).locator("dt")).toHaveText([
    "entity.after_value",
    "actor.name",
    "actor.context",
  ]);
});
