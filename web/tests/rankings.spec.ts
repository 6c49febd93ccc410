import { button, expect, expectOpens, region, rows, test } from "./page";
import { Tenant } from "./tenant";

const timestamp = "2026-03-02T12:00:00Z";
const many = (length: number, event: (n: number) => object) =>
  Array.from({ length }, (_, n) => ({ timestamp, activity_type: "A", ...event(n) }));

test("the overview ranks failures, and neither steps with no outcome nor codes of successes", async ({ page }) => {
  const tenant = Tenant.create();
  await tenant.append([
    ...many(20, (n) => ({ activity_type: `SILENT_${n}` })),
    ...many(10, (n) => ({ activity_type: "PAY", outcome: n ? "failure" : "success", error_code: "DECLINED" })),
    ...many(30, () => ({ outcome: "success", error_code: "OK" })),
  ]);
  await page.goto(tenant.link("/?from=2026-03-02"));
  await expect(rows(region(page, "Failure rate by step"))).toHaveText([/PAY.*90\.0%9$/]);
  await expect(rows(region(page, "Top errors"))).toHaveText([/^DECLINED9$/]);
});

test("the worst value is found among more than one answer can hold", async ({ page }) => {
  const tenant = Tenant.create();
  const by = (id: string, outcome: string) => ({ outcome, actor: { id } });
  await tenant.append(many(9000, (n) => by(`fine-${n}`, "success")));
  await tenant.append([
    ...many(4400, (n) => by(`busy-${n % 1100}`, n < 2200 ? "failure" : "success")),
    ...many(1, () => by("worst", "failure")),
  ]);
  await page.goto(tenant.link("/breakdown?group_by=actor_id"));
  await expect(rows(page).first()).toContainText("busy-");
  await page.getByLabel("Rank").selectOption("failure_rate");
  await expect(rows(page).first()).toHaveText(/^worst1100%/);
  await expect(page.getByText("The first 1,000 of all values")).toBeVisible();
});

test("a breakdown opens the events with no value, and groups by a restricted one only on Reveal", async ({ page }) => {
  const tenant = Tenant.create();
  await tenant.append(many(3, (n) => (n ? { metadata: { "k8s.pod": "p*" }, actor: { name: "Ada" } } : {})));
  await page.goto(tenant.link("/breakdown?group_by=metadata.k8s.pod"));
  await expectOpens(rows(page).filter({ hasText: "No value" }).locator("a.count"), 1);
  await expectOpens(rows(page).filter({ hasText: "p*" }).locator("a.count"), 2);

  await page.goto(tenant.link("/breakdown?group_by=actor.name"));
  await expect(button(page, "Reveal")).toBeVisible();
  expect(await tenant.restrictedReads()).toBe(0);
  await button(page, "Reveal").click();
  await expect(rows(page)).toHaveText([/^Ada/, /^No value/]);
  expect(await tenant.restrictedReads()).toBe(1);
});
