import { expect, exported, extent, rows, test } from "./page";
import { Tenant } from "./tenant";

const event = (activity_type: string) => ({ timestamp: "2026-03-02T12:00:00Z", activity_type });

test("what arrives in Live is exported, is behind its links, and stays when Live ends", async ({ page }) => {
  const tenant = Tenant.create();
  await page.goto(tenant.link("/events?live=true"));
  await expect(extent(page)).toHaveText("Showing 0 events");
  await tenant.append([event("A"), event("B")]);
  await expect(rows(page)).toHaveText([/B/, /A/]);
  expect(await exported(page)).toHaveLength(2);

  await page.getByLabel("Live").click();
  await expect(page.getByLabel("Order")).toBeVisible();
  await expect(rows(page)).toHaveText([/B/, /A/]);

  await page.getByLabel("Live").click();
  await tenant.append([event("C")]);
  await expect(rows(page)).toHaveCount(3);
  await page.getByLabel("Live").click();
  await page.getByRole("link", { name: "3", exact: true }).click(); // in the chart's legend
  await expect(page).toHaveURL(/as_of=3/);
  await expect(rows(page)).toHaveText([/C/, /B/, /A/]);
});

test("Live says when a request goes unanswered, and then misses nothing", async ({ page }) => {
  const tenant = Tenant.create();
  await page.clock.install();
  const hangs = new Promise((resolve) => page.route(/after_seq=/, resolve, { times: 1 }));
  await page.goto(tenant.link("/events?live=true"));
  await hangs;
  await page.clock.fastForward(6000);
  await expect(page.getByRole("alert")).toHaveText("Not live: the server has not answered");
  await tenant.append([event("A")]);
  await page.clock.fastForward(30_000);
  await expect(rows(page)).toHaveText([/A/]);
  await expect(page.getByRole("alert")).toHaveCount(0);
});
