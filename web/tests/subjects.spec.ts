import { button, expect, expectOpens, expectWholeList, exported, extent, region, rows, test } from "./page";
import { range } from "./shop";
import { Tenant } from "./tenant";

const timestamp = "2026-03-02T12:00:00Z";
const at = (second: number) => new Date(Date.parse(timestamp) + 1000 * second).toISOString();

test("Enter filters on what was typed, and not on a longer suggestion", async ({ page }) => {
  const tenant = Tenant.create();
  await tenant.append([{ timestamp, activity_type: "A", metadata: { customer_id: "customer-2934" } }]);
  for (const [field, value] of [
    ["metadata.customer_id", "customer-293"],
    ["metadata.customer", "x"],
  ] as const) {
    await page.goto(tenant.link("/events"));
    await button(page, "+ Filter").click();
    await expect(page.getByRole("option", { name: "metadata.customer_id" })).toBeVisible();
    await page.keyboard.type(`${field}\n`);
    await expect(page.getByLabel("Exact value").first()).toBeVisible();
    await expect(page.getByRole("dialog").getByLabel("Loading")).toHaveCount(0);
    await page.keyboard.type(`${value}\n`);
    await expect(page).toHaveURL(new RegExp(`\\?${field}=${value}$`));
  }
});

test("a trail is of one actor", async ({ page }) => {
  await page.goto(Tenant.shop().link("/actor?actor_id=user-1"));
  await button(page, "+ Filter").click();
  await expect(page.getByRole("option", { name: "actor_role" })).toBeVisible();
  await expect(page.getByRole("option", { name: "actor_id" })).toHaveCount(0);

  await page.goto(Tenant.shop().link("/actor?actor_id=user-1&actor_id=user-2"));
  await expect(page.getByText("This screen is about one actor_id, and the address has 2")).toBeVisible();
  await expect(rows(page)).toHaveCount(0);
});

test("an entity with no type has only its own events, and Find counts those that it does not list", async ({
  page,
}) => {
  const tenant = Tenant.create();
  const typed = Array.from({ length: 60 }, (_, n) => ({
    timestamp,
    activity_type: "TYPED",
    entity: { type: `T${n}`, id: "1" },
  }));
  await tenant.append([...typed, { timestamp: at(1), activity_type: "BARE", entity: { id: "1" } }]);
  await page.goto(tenant.link("/events?activity_type=BARE"));
  await rows(page).getByRole("link", { name: "1", exact: true }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Entity 1");
  await expect(rows(page)).toHaveText([/BARE/]);
  await expect(extent(page)).toHaveText("Showing 1 event");
  expect(await exported(page)).toMatchObject([{ activity_type: "BARE" }]);

  await button(page, /^Find by id/).click();
  await page.keyboard.type("1");
  await page.getByRole("option", { name: "list all 61 entities" }).click();
  await expectWholeList(page, 61);
});

test("events that share a timestamp stand in the order in which they were stored, across pages", async ({ page }) => {
  const tenant = Tenant.create();
  const names = Array.from({ length: 230 }, (_, n) => `STEP_${n}`);
  const entity = { type: "Car", id: "c" };
  await tenant.append(names.map((activity_type, n) => ({ timestamp: at(n < 10 ? 0 : 1), activity_type, entity })));
  await page.goto(tenant.link("/entity?entity_type=Car&entity_id=c"));
  await expect(extent(page)).toHaveText("Showing 200 of 230 events");
  await expectWholeList(page, 230);
  expect(await page.locator(".activity").allTextContents()).toEqual(names.toReversed());
  expect((await exported(page)).map((event) => event.activity_type)).toEqual(names.toReversed());
});

test("a timeline exports its child flows and what started it", async ({ page }) => {
  const tenant = Tenant.create();
  const step = (second: number, flow: string, more = {}) => ({
    timestamp: at(second),
    activity_type: `STEP_${second}`,
    parent_flow: { correlation_id: flow },
    ...more,
  });
  await tenant.append([
    step(0, "above", { target_flow: { correlation_id: "root" } }),
    step(1, "root", { target_flow: { correlation_id: "child" } }),
    step(2, "child", { outcome: "failure" }),
    step(3, "above"),
  ]);
  await page.goto(tenant.link("/flow?correlation_id=root"));
  await expect(region(page, "Timeline")).toContainText("2 flows, 3 events, 1 failure");
  const shown = await page.locator("main .activity").allTextContents();
  expect((await exported(page)).map((event) => event.activity_type)).toEqual(shown);
});

test("a timeline of more flows than one scope can name is exported in parts, each event once", async ({ page }) => {
  const tenant = Tenant.create();
  const step = (parent: string, target?: string) => ({
    timestamp,
    activity_type: "STEP",
    parent_flow: { correlation_id: parent },
    ...(target && { target_flow: { correlation_id: target } }),
  });
  const children = Array.from({ length: 250 }, (_, n) => `child-${n}`);
  const tree = [...children.flatMap((child) => [step("root", child), step(child)]), step("above", "child-99")];
  await tenant.append([...tree, step("above")]);
  await page.goto(tenant.link("/flow?correlation_id=root"));
  await expect(region(page, "Timeline")).toContainText("251 flows, 501 events");
  const seqs = (await exported(page, 2)).map((event) => Number(event.seq));
  expect(seqs.sort((a, b) => a - b)).toEqual(tree.map((_, index) => index + 1));
});

test("a long flow shows its failure, and a tree too large to draw still shows those of its children", async ({
  page,
}) => {
  const tenant = Tenant.create();
  const steps = (length: number) =>
    Array.from({ length }, (_, n) => ({
      timestamp: at(n),
      activity_type: "STEP",
      outcome: n === 1500 ? "failure" : "success",
      parent_flow: { correlation_id: "f" },
    }));
  await tenant.append(steps(3000));
  await page.goto(tenant.link("/flow?correlation_id=f"));
  await expect(page.locator("tr.failed")).toBeInViewport();
  await button(page, "1,496 rows with no failure: show more").click();
  await expect(button(page, "1,296 rows with no failure: show more")).toBeVisible();

  const child = { timestamp, activity_type: "STEP", outcome: "failure", parent_flow: { correlation_id: "child" } };
  const start = { ...steps(1)[0], target_flow: child.parent_flow };
  await tenant.append([...steps(7049), start, child]);
  await button(page, "Refresh").click();
  await expect(region(page, "Timeline")).toContainText("2 flows, 10,051 events, 3 failures");
  await expectOpens(rows(page).last().locator("a.failure"), 1);
  await expectOpens(rows(page).first().locator("a.failure"), 2);
});

test("final steps last through every screen, and a reload", async ({ page }) => {
  await page.goto(Tenant.shop().link(`/steps?${range}&final_step=PACKED`));
  await page.getByRole("link", { name: "Overview" }).click();
  await page.reload();
  await region(page, "Events").getByRole("link").click();
  await rows(page).first().locator("a.open").click();
  await page.getByRole("complementary").getByRole("link", { name: "Flow", exact: true }).click();
  await expect(region(page, "Timeline").locator(".chip")).toContainText("final_step PACKED");
});

test("steps without a sequence stand in the order in which they come, and lead on without a flow type", async ({
  page,
}) => {
  const tenant = Tenant.create();
  const names = ["OPENED", "CHECKED", "ARCHIVED"];
  await tenant.append(
    names.map((activity_type, n) => ({ timestamp: at(n), activity_type, parent_flow: { correlation_id: "f" } })),
  );
  await page.goto(tenant.link("/steps"));
  await expect(page.locator(".activity")).toHaveText(names);
  await rows(page).getByText("CHECKED").click();
  await expectWholeList(page, 1);
});
