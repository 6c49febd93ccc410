import { readFileSync } from "node:fs";
import { button, expect, expectOpens, expectWholeList, region, rows, test, visit } from "./page";
import { failures, orders, range, shop } from "./shop";
import { Tenant } from "./tenant";

test("which entities failed at this step on that day, and never recovered", async ({ page }) => {
  await page.goto(Tenant.shop().link("/entities?from=2026-03-02&to=2026-03-03&activity_type=CHARGED"));
  await page.getByLabel("Failed and never recovered").click();
  await expect(page.locator("a.open")).toHaveText(["O-40", "O-30", "O-20", "O-10", "O-0"]);
  await expectOpens(rows(page).first().locator("a.failure"), 1);
});

test("which flows failed, and what happened in one", async ({ page }) => {
  await page.goto(Tenant.shop().link(`/flows?${range}`));
  await page.getByLabel("Status").selectOption("Failed");
  await expectWholeList(page, orders / 10);
  await rows(page).first().getByText("failed").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Flow order-110");

  await page.goto(Tenant.shop().link("/flow?correlation_id=shipment-5"));
  await page.getByText("Started by").getByRole("link").click();
  await expect(rows(page)).toHaveText([/ORDER/, /PLACED/, /CHARGED/, /CHARGED/, /PACKED/, /SHIPMENT/, /DELIVERED/]);
  await expect(page.locator("tr.failed")).toHaveText([/CHARGED DECLINED.*failure/]);
  // The order took 9 of the tree's 25 minutes.
  await expect(rows(page).first().locator(".span-track i")).toHaveAttribute("style", /left: 0%; width: 36%/);
});

test("flows that start each other appear once each", async ({ page }) => {
  const tenant = Tenant.create();
  const starts = (from: string, to: string) => ({
    timestamp: "2026-03-02T12:00:00Z",
    activity_type: `START_${to}`,
    parent_flow: { correlation_id: from },
    target_flow: { correlation_id: to },
  });
  await tenant.append([starts("a", "b"), starts("b", "a"), starts("b", "c")]);
  await page.goto(tenant.link("/flow?correlation_id=a"));
  await expect(page.locator("tr.heading td:first-child")).toHaveText(["a", "b", "c has no events"]);
  await expect(page.locator("a.open")).toHaveText(["START_b", "START_a", "START_c"]);
});

test("where flows stall", async ({ page }) => {
  await page.goto(Tenant.shop().link(`/steps?${range}`));
  const stalled = shop.filter((event) => event.outcome === "pending").length;
  await expectOpens(rows(region(page, "ORDER")).filter({ hasText: "PACKED" }).locator("a.count"), stalled);
  const shipped = shop.filter((event) => event.activity_type === "DELIVERED").length;
  await expectOpens(region(page, "SHIPMENT").locator(".is-success a"), shipped);

  await button(page, "+ Final step").click();
  await page.getByRole("option", { name: "PLACED" }).click();
  await expectOpens(region(page, "ORDER").locator(".is-success a"), orders);
  await expect(page).toHaveTitle(/^Steps/);
  await page.getByRole("link", { name: "Flows", exact: true }).click();
  await expect(page).toHaveURL(/#\/flows\?.*&final_step=PLACED$/);
});

test("which partner is worst", async ({ page }) => {
  await page.goto(Tenant.shop().link(`/breakdown?${range}&rank=failure_rate`));
  await button(page, "Group by…").click();
  await page.getByRole("option", { name: "metadata.partner_id" }).click();
  await expect(page.locator("a.open")).toHaveText(["p-0", "p-2", "p-1", "p-3"]);
  const ofWorst = failures.filter((event) => event.metadata?.partner_id === "p-0");
  await expectOpens(rows(page).first().locator("a.failure"), ofWorst.length);
});

test("what this user did, and in which session", async ({ page }) => {
  await page.goto(Tenant.shop().link("/actor?actor_id=user-3"));
  await expectWholeList(page, shop.filter((event) => event.actor?.id === "user-3").length);
  await expect(page.locator("body")).not.toContainText("Name 3");
  await button(page, "Reveal").click();
  await expect(rows(page).first()).toContainText("Name 3");
  await page.getByRole("link", { name: "session-115" }).first().click();
  await expectWholeList(page, shop.filter((event) => event.parent_flow?.correlation_id?.endsWith("-115")).length);
});

test("each address in the manual opens its screen, with rows", async ({ page }) => {
  const manual = readFileSync(new URL("../../docs/web.md", import.meta.url), "utf8");
  const questions = [...manual.matchAll(/^\| .*\? \| (\w+) \| `(.*)` \|$/gm)];
  expect(questions.length).toBeGreaterThan(10);
  await page.clock.setFixedTime("2026-03-04T12:00:00Z");
  for (const [, screen = "", address = ""] of questions) {
    await visit(page, Tenant.shop().link(address));
    await expect(page.getByRole("heading", { level: 1 })).toContainText(screen);
  }
});

test("the map has each step and transition with its flows and time, from left to right", async ({ page }) => {
  await page.goto(Tenant.shop().link(`/steps?${range}`));
  const order = region(page, "ORDER");
  await expect(order.locator("g.step")).toHaveText([
    /PLACED120 flows/,
    /CHARGED120 flows, 4m 0s18\.2% fail/,
    /PACKED108 flows, 5m 0s/,
  ]);
  const lefts = await order.locator("g.step").evaluateAll((all) => all.map((box) => box.getBoundingClientRect().left));
  expect(lefts).toEqual(lefts.toSorted((a, b) => a - b));
  await expect(order.locator("g.passage")).toHaveText(["PLACED → CHARGED120", "CHARGED → PACKED108"]);
  await order.getByText("List 2 transitions").click();
  await expect(rows(order.getByLabel("Transitions", { exact: true }))).toHaveText([
    "PLACEDCHARGED120",
    "CHARGEDPACKED108",
  ]);
});

test("a box of the map holds the figures of millions of flows", async ({ page }) => {
  const stats = await Tenant.shop().call(`/v1/stats/flows?${range}`);
  for (const { steps } of stats.flow_types) for (const step of steps) step.flows *= 100_000;
  await page.route("**/v1/stats/flows?*", (route) => route.fulfill({ json: stats }));
  await page.goto(Tenant.shop().link(`/steps?${range}`));
  const box = region(page, "ORDER").locator("g.step", { hasText: "12,000,000 flows, 4m 0s" });
  const width = (part: string) => box.locator(part).evaluate((shape: SVGGraphicsElement) => shape.getBBox().width);
  expect(await width("text >> nth=1")).toBeLessThan(await width("rect"));
});

test("the map leaves out steps that no arrow reaches, and says so", async ({ page }) => {
  const tenant = Tenant.create();
  const step = (activity_type: string, correlation_id: string) => ({
    timestamp: "2026-03-02T12:00:00Z",
    activity_type,
    parent_flow: { correlation_id },
  });
  await tenant.append([step("FIRST", "a"), step("SECOND", "a"), step("ALONE", "b")]);
  await page.goto(tenant.link("/steps"));
  await expect(page.locator("g.step .name")).toHaveText(["FIRST", "SECOND"]);
  await expect(page.getByText("2 of 3 steps are drawn")).toBeVisible();
});

test("a final step that no event has is pointed out", async ({ page }) => {
  for (const screen of ["/steps?", "/flows?", "/flow?correlation_id=order-5&"]) {
    await visit(page, Tenant.shop().link(`${screen}final_step=PAKED`));
    await expect(page.getByRole("note")).toContainText("PAKED");
  }
});
