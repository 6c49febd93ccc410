import { button, expect, expectWholeList, extent, rows, test } from "./page";
import { failures, range, shop } from "./shop";
import { Tenant } from "./tenant";

test("a list says how much of it is shown, and grows on scroll", async ({ page }) => {
  await page.goto(Tenant.shop().link(`/events?${range}`));
  await expect(extent(page)).toHaveText(`Showing 200 of ${shop.length} events`);
  await expect(rows(page)).toHaveCount(200);
  await expectWholeList(page, shop.length);
});

test("a list whose next page fails is not shown as whole, and resumes", async ({ page }) => {
  await page.route(/cursor=/, (route) => route.abort(), { times: 1 });
  await page.goto(Tenant.shop().link(`/events?${range}`));
  await page.getByText("Show more").scrollIntoViewIfNeeded();
  await expect(page.getByRole("alert")).toContainText("the server cannot be reached");
  await expect(extent(page)).toHaveText(`Showing 200 of ${shop.length} events`);
  await button(page, "Try again").click();
  await expectWholeList(page, shop.length);
});

test("a list that ends short of its total is an error", async ({ page }) => {
  await page.route(/limit=200/, async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), next_cursor: null } });
  });
  await page.goto(Tenant.shop().link(`/events?${range}`));
  await expect(page.getByRole("alert")).toContainText(`the walk ended after 200 of ${shop.length} items`);
  await expect(rows(page)).toHaveCount(0);
});

test("filters suggest values, and the address opens the same list in another tab", async ({ page, context }) => {
  const ofPartner = failures.filter((event) => event.metadata?.partner_id === "p-1");
  await page.goto(Tenant.shop().link(`/events?${range}&outcome=failure`));
  await button(page, "+ Filter").click();
  await page.getByRole("option", { name: "metadata.partner_id" }).click();
  await page.getByRole("option", { name: `p-1 ${ofPartner.length}` }).click();
  await expectWholeList(page, ofPartner.length);
  await expect(page).toHaveURL(new RegExp(`#/events\\?${range}&outcome=failure&metadata.partner_id=p-1$`));

  const other = await context.newPage();
  await other.goto(page.url());
  await expectWholeList(other, ofPartner.length);
  await other.getByRole("link", { name: "Remove metadata.partner_id p-1" }).click();
  await expectWholeList(other, failures.length);
});

test("days and clocks follow the chosen zone", async ({ page }) => {
  await page.clock.setFixedTime("2026-03-03T20:00:00Z"); // In Kolkata it is already the 4th.
  await page.goto(Tenant.shop().link("/events?sort=timestamp"));
  await page.getByLabel("Time zone").selectOption({ index: 1 });
  await expect(page).toHaveURL(/timezone=Asia/);
  await button(page, /^All time/).click();
  await button(page, "Yesterday").click();
  const day = shop.filter(({ timestamp }) => timestamp >= "2026-03-02T18:30" && timestamp < "2026-03-03T18:30");
  await expectWholeList(page, day.length);
  await expect(rows(page).first()).toContainText("2026-03-03 00:05:00.000");

  await page.goto(Tenant.shop().link("/events?from=0050-06-01&to=2026-03-03&timezone=Asia/Kolkata"));
  await expect(button(page, "0050-06-01 00:00 to 2026-03-03 00:00")).toBeVisible();
  await expectWholeList(page, shop.filter(({ timestamp }) => timestamp < "2026-03-02T18:30").length);
});

test("the live tail shows late events, keeps the total exact, and outlasts a fault and a burst", async ({ page }) => {
  const tenant = Tenant.create();
  const event = (activity_type: string, timestamp = "2026-03-02T12:00:00Z") => ({
    timestamp,
    activity_type,
    outcome: "failure",
  });
  await tenant.append([event("FIRST")]);
  await page.goto(tenant.link("/events?outcome=failure"));
  await expectWholeList(page, 1);

  await page.route(/after_seq=/, (route) => route.abort(), { times: 1 });
  await page.getByLabel("Live").click();
  await expect(page.getByRole("alert")).toContainText("Not live");
  await tenant.append([event("LATE", "2020-01-01T00:00:00Z"), { ...event("OUT_OF_SCOPE"), outcome: "success" }]);
  await expect(rows(page)).toHaveText([/LATE/, /FIRST/]);
  await expect(extent(page)).toHaveText("Showing all 2 events");
  await expect(page.getByRole("alert")).toHaveCount(0);

  await tenant.append(Array.from({ length: 250 }, () => event("BURST")));
  await expect(extent(page)).toContainText("252 events");
  await expectWholeList(page, 252);
});

test("the range dialog reads a time as the page prints it, or from its picker, in the page's zone", async ({
  page,
}) => {
  await page.goto(Tenant.shop().link("/events?timezone=Europe/Berlin"));
  await button(page, /^All time/).click();
  await page.getByLabel("From", { exact: true }).fill("2026-10-25 02:30");
  await button(page, "Apply").click();
  await expect(page.getByRole("alert")).toContainText("twice");
  await page.getByLabel("From", { exact: true }).fill("2026-03-02 09:15");
  await page.locator("[type=datetime-local]").last().fill("2026-03-02T10:00");
  await button(page, "Apply").click();
  await expect(page).toHaveURL(/from=2026-03-02T08:15:00Z&to=2026-03-02T09:00:00Z$/);
  await button(page, /^2026-03-02 09:15 to 2026-03-02 10:00/).click();
  await expect(page.getByLabel("To (exclusive)")).toHaveValue("2026-03-02 10:00");
});

test("Back returns to the same place in a list", async ({ page }) => {
  await page.goto(Tenant.shop().link(`/events?${range}`));
  await expectWholeList(page, shop.length);
  const row = rows(page).nth(300);
  await row.scrollIntoViewIfNeeded();
  const text = (await row.textContent()) ?? "";
  await row.getByRole("link", { name: /^user-/ }).click();
  await expect(page.getByRole("heading", { level: 1 })).toBeInViewport();
  await expect(page).toHaveTitle(/^user-/);
  await page.goBack();
  await expect(row).toBeInViewport();
  await expect(row).toHaveText(text);
});
