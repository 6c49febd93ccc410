import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Page } from "@playwright/test";
import { test as base, button, expect, expectWholeList, region, rows, saved } from "./page";
import { Tenant } from "./tenant";

interface Receiver {
  url: string;
  status: number;
  got: { authorization?: string; body: string }[];
}

const test = base.extend<{ receiver: Receiver }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  receiver: async ({}, use) => {
    const receiver: Receiver = { url: "", status: 200, got: [] };
    const server = createServer(async (request, response) => {
      receiver.got.push({ authorization: request.headers.authorization, body: await text(request) });
      response.writeHead(receiver.status).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`;
    await use(receiver);
    server.close().closeAllConnections();
  },
});

const form = (page: Page) => page.getByRole("dialog").last();

/** Presses the button of an action, and the one that confirms it. */
async function act(page: Page, verb: string) {
  await button(page, new RegExp(`^${verb}: `)).click();
  await button(form(page), verb).click();
}

/** Reads the screen again and again until it has something. */
const eventually = (page: Page, check: () => Promise<void>) =>
  expect(async () => {
    await page.evaluate(() => dispatchEvent(new Event("operations")));
    await check();
  }).toPass({ intervals: [0] });
const soon = { timeout: 1000 };

test("an alert is made from a scope, fires, opens exactly its events, and is deleted", async ({ page, receiver }) => {
  const tenant = Tenant.create();
  await page.goto(tenant.link("/events?from=-1h&outcome=failure&filter=actor.id:u"));
  await button(page, "Alert on this").click();
  await form(page).getByLabel("Name").fill("<b>Logins</b>");
  await form(page).getByLabel("Events").fill("1");
  await form(page).getByLabel("Within").fill("soon");
  await form(page).getByLabel("For each").fill("actor.id");
  await form(page).getByLabel("Tell").fill(receiver.url);
  await button(page, "Create").click();
  await expect(form(page).getByRole("alert")).toContainText("window");
  await form(page).getByLabel("Within").fill("10m");
  await button(page, "Create").click();
  await expect(form(page).locator(".secret")).toHaveText(/^whsec_/);
  await page.getByRole("link", { name: "See it under Alerts" }).click();
  const alert = rows(region(page, "Alerts"));
  await expect(alert).toHaveText([
    /^<b>Logins<\/b>.*more than 1 in 10m for each actor.id.*actor.id:u; outcome failure/,
  ]);

  const event = (id: string, outcome = "failure") => ({
    timestamp: new Date().toISOString(),
    activity_type: "LOGIN",
    outcome,
    actor: { id },
  });
  await tenant.append([event("u1"), event("u1"), event("u1", "success"), event("u2"), event("x"), event("x")]);
  await eventually(page, () => expect(alert).toContainText(/firingu1: 2 events at/, soon));
  await alert.getByRole("link", { name: "2 events" }).click();
  await expectWholeList(page, 2);
  await page.goBack();
  await alert.getByRole("link", { name: "127.0.0.1" }).click();
  await eventually(page, () => expect(rows(form(page))).toHaveText([/Logins.*delivered/], soon));
  await button(page, "Close").click();

  await act(page, "Delete");
  await expect(region(page, "Alerts")).toContainText("No alerts");
});

test("the form says what it leaves out of a screen, and what is wrong with a recipient", async ({ page }) => {
  await page.goto(Tenant.create().link("/flows?flow_status=failed&sort=-duration_us"));
  await button(page, "Alert on this").click();
  await expect(form(page).getByRole("note")).toContainText("leaves out the screen's flow_status.");
  await form(page).getByLabel("Name").fill("a");
  await form(page).getByLabel("Tell").fill("hooks.example.com/a");
  await button(page, "Create").click();
  await expect(form(page).getByRole("alert")).toContainText("recipient 1 as a URL with https://");
});

test("an alert is made from a flow, and from a list that starts after a seq", async ({ page }) => {
  const tenant = Tenant.create();
  for (const screen of ["/flow?correlation_id=c", "/events?after_seq=0&outcome=failure"]) {
    await page.goto(tenant.link(screen));
    await button(page, "Alert on this").click();
    await form(page).getByLabel("Name").fill("a");
    await button(page, "Create").click();
    await page.getByRole("link", { name: "See it under Alerts" }).click();
  }
  await expect(rows(region(page, "Alerts")).getByRole("link", { name: / / })).toHaveText([
    "correlation_id c",
    "outcome failure",
  ]);
});

test("a schedule's scope opens on the screen of its resource", async ({ page }) => {
  const tenant = Tenant.create().narrowed("read,write,export");
  const parent_flow = { correlation_id: "c" };
  await tenant.append([{ timestamp: "2026-03-02T12:00:00Z", activity_type: "A", parent_flow }]);
  const scope = { flow_status: ["unfinished"], final_step: ["B"] };
  await tenant.call("/v1/report-schedules", JSON.stringify({ every: "day", resource: "flows", scope }));
  await page.goto(tenant.link("/alerts"));
  await page.getByRole("link", { name: "flow_status unfinished" }).click();
  await expectWholeList(page, 1);
});

test("a firing whose group no filter selects says that its list has the other groups", async ({ page }) => {
  const tenant = Tenant.create();
  const scope = { activity_type: ["GRANTED"] };
  await tenant.call(
    "/v1/alerts",
    JSON.stringify({ name: "Grants", scope, window: "10m", above: 1, group_by: "context.roles" }),
  );
  const timestamp = new Date().toISOString();
  await tenant.append(
    [["a", "b"], ["a", "b"], "c"].map((roles) => ({ timestamp, activity_type: "GRANTED", context: { roles } })),
  );
  await page.goto(tenant.link("/alerts"));
  const alert = rows(region(page, "Alerts"));
  await eventually(page, () => expect(alert).toContainText("2 events, among those of all groups", soon));
  await expect(alert.getByRole("link", { name: "2 events" })).toHaveCount(0);
  await alert.getByRole("link", { name: "those of all groups" }).click();
  await expectWholeList(page, 3);
});

test("a stream is made, shows what fails, and is retried, paused, edited and given a secret", async ({
  page,
  receiver,
}) => {
  const tenant = Tenant.create();
  receiver.status = 500;
  await page.goto(tenant.link("/alerts"));
  await button(page, "+ New: New stream").click();
  await form(page).getByLabel("URL").fill(receiver.url);
  await form(page).getByLabel("Format").selectOption("ndjson");
  await form(page).getByLabel("Headers").fill("Authorization: Bearer a:b");
  await button(page, "Create").click();
  await expect(form(page).locator(".secret")).toBeVisible();
  await button(page, "Close").click();

  const stream = rows(region(page, "Streams"));
  await tenant.append([{ timestamp: "2026-03-02T12:00:00Z", activity_type: "A" }]);
  await eventually(page, () => expect(stream).toContainText(/500.*1 pending/, soon));
  await stream.getByRole("link", { name: "1 pending" }).click();
  await act(page, "Discard");
  await page.getByLabel("State").selectOption("discarded");
  receiver.status = 200;
  await act(page, "Retry");
  await expect(page.getByText("None is kept in this state")).toBeVisible();
  await button(page, "Close").click();
  await eventually(page, () => expect(stream).toContainText("1 delivered", soon));
  expect(receiver.got.at(-1)).toMatchObject({ authorization: "Bearer a:b", body: expect.stringContaining('"A"') });

  await act(page, "Pause");
  await expect(stream).toContainText("paused");
  await button(page, /^Edit: /).click();
  await form(page).getByLabel("Filter").fill("outcome = failure");
  await button(form(page), "Edit").click();
  await expect(stream).toContainText("outcome = failure");
  await act(page, "Resume");
  await expect(button(page, /^Pause: /)).toBeVisible();
  await act(page, "New secret");
  await expect(form(page).locator(".secret")).toHaveText(/^whsec_/);
  expect((await tenant.call("/v1/webhooks")).items).toMatchObject([{ header_names: ["Authorization"] }]);
});

test("a key that may export makes a schedule, and saves a period's report", async ({ page }) => {
  const tenant = Tenant.create().narrowed("read,write,export");
  const yesterday = new Date(Date.now() - 86_400_000).toISOString();
  await tenant.append([{ timestamp: yesterday, activity_type: "A" }]);
  const past = { name: "Past", every: "day", start: yesterday.slice(0, 10), grace: "0s", format: "ndjson" };
  await tenant.call("/v1/report-schedules", JSON.stringify(past));

  await page.goto(tenant.link("/alerts"));
  await button(page, "+ New: New scheduled report").click();
  await form(page).getByLabel("Name").fill("Monthly");
  await form(page).getByLabel("Every").selectOption("month");
  await button(page, "Create").click();
  await eventually(page, () => expect(rows(page)).toHaveText([/^Past.*: 1 row/, /^Monthly.*every month in UTC/], soon));
  await expect(page.getByRole("heading", { level: 2 })).toHaveText(["Scheduled reports"]);
  await act(page, "Download");
  expect(JSON.parse(await saved(page.getByRole("link", { name: "Save 1 event" })))).toMatchObject({
    activity_type: "A",
  });

  const [{ last }] = (await tenant.call("/v1/report-schedules")).items;
  await button(page, "Close").click();
  await page.goto(tenant.link(`/alerts?run=${last.run}`));
  await button(form(page), "Download").click();
  await expect(page.getByRole("link", { name: "Save 1 event" })).toBeVisible();
});

test("health has one unit at every range, and a gap where nothing was measured", async ({ page }) => {
  // The server's history grows by a point a minute, so this gives it a longer one: 2 events a second, with a hole.
  await page.route(/stats\/health/, async (route) => {
    const history = await (await route.fetch()).json();
    const [from, to] = [Date.parse(history.from), Date.parse(history.to)];
    const seconds = history.interval === "hour" ? 3600 : 60;
    const at = (n: number) => new Date(from + 1000 * n * seconds).toISOString();
    const length = Math.floor((to - from) / 1000 / seconds);
    const counts = {
      ingested: 2 * seconds,
      ingested_per_second: 2,
      delivered_per_second: 0,
      stuck: 0,
      parked: 0,
      backlogs: {},
    };
    const points = Array.from({ length }, (_, n) => ({ start: at(n), end: at(n + 1), ...counts }));
    await route.fulfill({
      json: { ...history, points: points.filter((_, n) => n < 0.4 * length || n > 0.6 * length) },
    });
  });
  await page.goto(Tenant.shop().link("/alerts"));
  const rates = page.getByRole("figure", { name: "Rates" });
  for (const [range, interval] of [
    ["-1h", "minute"],
    ["-7d", "hour"],
  ] as const) {
    await page.getByLabel("Range").selectOption(range);
    await expect(region(page, "Health")).toContainText(`By ${interval}`);
    await expect(rates).toContainText(/events a second.*ingested 2delivered 0/);
    await rates.locator(".u-over").hover();
    await expect(rates).toContainText("Not measuredingested –");
  }
});
