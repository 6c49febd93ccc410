import { button, expect, exported, extent, region, rows, test } from "./page";
import { auditapi, Tenant } from "./tenant";

test("a purged scope says so, and offers what is retained", async ({ page }) => {
  const tenant = Tenant.create();
  const event = (day: number, activity_group: string) => ({
    timestamp: `2020-03-0${day}T12:00:00Z`,
    activity_type: "VIEWED",
    activity_group,
    entity: { id: `only-${activity_group}` },
    parent_flow: { type: "VISIT", correlation_id: "f-1" },
  });
  const before = await tenant.append([event(1, "Chatter"), event(2, "Kept"), event(3, "Kept")]);
  auditapi("retention", "set", "--tenant", tenant.name, "--keep", "2s", "--activity-group", "Chatter");
  await expect.poll(async () => (await tenant.call("/v1/retention:run", "{}")).events).toBe(1);
  const caution = page.getByRole("note");

  await page.goto(tenant.link("/events"));
  await expect(extent(page)).toHaveText("Showing all 2 events retained");
  await expect(caution).toContainText("purge");
  await button(page, "Export").click();
  await expect(page.getByRole("dialog")).toContainText("only what is retained");
  await expect(page.getByRole("dialog")).not.toContainText(/whole|Export all/);
  await button(page, "Close").click();
  expect(await exported(page)).toHaveLength(2);

  await page.goto(tenant.link("/?from=2020-01-01"));
  await expect(region(page, "Events").getByRole("link")).toHaveText("2");
  await expect(caution).toContainText("what is retained");
  await button(page, /^Find by id/).click();
  await page.keyboard.type("only-Chatter");
  await expect(page.getByRole("dialog")).toContainText("A purge may have removed it");
  await button(page, "Close").click();

  // This link was made when it would have had three events.
  await page.goto(tenant.link(`/events?retained_only=true&as_of=3&fingerprint=${before.fingerprint}`));
  await expect(page.getByRole("alert")).toContainText("purged");
  await expect(rows(page)).toHaveCount(0);
  await button(page, "Show what is retained").click();
  await expect(extent(page)).toHaveText("Showing all 2 events retained");

  await page.goto(tenant.link("/events?activity_group=Chatter"));
  await expect(page.getByText("No events are retained in this scope")).toBeVisible();

  await page.goto(tenant.link("/events?from=2020-03-02"));
  await expect(extent(page)).toHaveText("Showing all 2 events");
  await expect(caution).toHaveCount(0);
  await page.goto(tenant.link("/flows?from=2020-03-02"));
  await expect(page.getByText("These figures may lack events that were purged.")).toBeVisible();
  expect(await exported(page)).toHaveLength(1);
});
