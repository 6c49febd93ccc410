import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { button, expect, expectOpens, expectWholeList, region, rows, test } from "./page";
import { failures, orders, range, shop } from "./shop";
import { serverURL, Tenant } from "./tenant";

const tile = (page: Page, name: string) => region(page, name).getByRole("link");
const distinct = (values: unknown[]) => new Set(values).size;

test("each tile's number is the length of the list behind it", async ({ page }) => {
  await page.goto(Tenant.shop().link(`/?${range}`));
  await expectOpens(tile(page, "Events"), shop.length);
  await expectOpens(tile(page, "Failed events"), failures.length);
  await expectOpens(tile(page, "Entities"), distinct(shop.map((event) => event.entity?.id)));
  await expectOpens(tile(page, "Entities that failed"), orders / 5);
  await expectOpens(tile(page, "Never recovered"), orders / 10);
  await expectOpens(tile(page, "Flows"), distinct(shop.map((event) => event.parent_flow?.correlation_id)));
});

test("a tile opens what it counted, though events arrive and its relative range moves on", async ({ page }) => {
  const tenant = Tenant.create();
  const now = Date.now();
  const ago = (minutes: number) => ({ timestamp: new Date(now - minutes * 60_000).toISOString(), activity_type: "A" });
  await tenant.append([ago(1), ago(55), ago(70)]);
  await page.clock.setFixedTime(now);
  await page.goto(tenant.link("/?from=-1h"));
  await expect(tile(page, "Events")).toHaveText("2");

  await tenant.append([ago(2), ago(3)]);
  await page.clock.setFixedTime(now + 10 * 60_000);
  await tile(page, "Events").click();
  await expectWholeList(page, 2);
  await button(page, "Refresh").click();
  await expectWholeList(page, 4);
});

test("the legend and the rankings open what they count", async ({ page }) => {
  await page.goto(Tenant.shop().link(`/?${range}`));
  const pending = shop.filter((event) => event.outcome === "pending");
  await expectOpens(region(page, "Events over time").locator(".is-pending a"), pending.length);

  const worst = rows(region(page, "Failure rate by step")).first();
  await expect(worst).toContainText(/CHARGED.*18\.2%/);
  await expectOpens(worst.locator("a.count"), failures.length);

  const errors = rows(region(page, "Top errors"));
  await expect(errors).toHaveText([/DECLINED/, /TIMEOUT/]);
  await expectOpens(
    errors.last().locator("a.count"),
    failures.filter((event) => event.error_code === "TIMEOUT").length,
  );
  await expect(rows(region(page, "Slowest steps")).first()).toContainText(/PACKED.*5m 0s/);
});

test("a drag zooms, and a bar opens the part of its hour that is in scope", async ({ page }) => {
  const between = (from: string, to: string) =>
    shop.filter(({ timestamp }) => new Date(from) <= new Date(timestamp) && new Date(timestamp) < new Date(to)).length;
  const plot = page.locator(".u-over");
  const at = async (share: number) => {
    const { width = 0 } = (await plot.boundingBox()) ?? {};
    return { x: share * width, y: 50 };
  };

  await page.goto(Tenant.shop().link("/?from=2026-03-02T06:45:00Z&to=2026-03-02T16:00:00Z"));
  await plot.click({ position: await at(0.05) });
  await expectWholeList(page, between("2026-03-02T06:45:00Z", "2026-03-02T07:00:00Z"));
  await page.goBack();

  await expect(tile(page, "Events")).toBeVisible();
  await plot.dragTo(plot, { sourcePosition: await at(0.25), targetPosition: await at(0.55), steps: 4 });
  await expect(page).toHaveURL(/#\/\?from=2026-03-02T08:[23]\d:00Z&to=2026-03-02T11:[23]\d:00Z$/);
  const zoomed = new URLSearchParams(page.url().split("?").at(-1));
  await expect(tile(page, "Events")).toHaveText(String(between(zoomed.get("from") ?? "", zoomed.get("to") ?? "")));
  await expect(region(page, "Events over time")).toContainText("By minute");
});

test("an event from a wrong clock is counted, and does not flatten the chart", async ({ page }) => {
  const tenant = Tenant.create();
  const times = [new Date(Date.now() - 60_000).toISOString(), "2099-01-01T00:00:00Z"];
  await tenant.append(times.map((timestamp) => ({ timestamp, activity_type: "A" })));
  await page.goto(tenant.link("/?from=-1h"));
  await expect(tile(page, "Events")).toHaveText("2");
  await expectOpens(page.getByText("in the future").getByRole("link"), 1);
});

test("the benchmark times the requests that the overview makes", async ({ page }) => {
  const inOneOrder = (path: string) => {
    const { pathname, searchParams } = new URL(path, serverURL());
    for (const name of ["from", "to", "as_of", "fingerprint", "retained_only"]) searchParams.delete(name);
    searchParams.sort();
    return `${pathname}?${searchParams}`;
  };
  const timed = readFileSync(new URL("../../tools/bench/overview.txt", import.meta.url), "utf8");
  const made: string[] = [];
  page.on("request", (request) => /\/v1\/(?!me)/.test(request.url()) && made.push(inOneOrder(request.url())));
  await page.goto(Tenant.shop().link(`/?${range}`));
  await expect(rows(region(page, "Slowest steps")).first()).toBeVisible();
  await expect(page.getByLabel("Loading")).toHaveCount(0);
  expect(made.sort()).toEqual(timed.trim().split("\n").map(inOneOrder).sort());
});
