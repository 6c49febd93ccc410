import { button, expect, region, rows, test } from "./page";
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

test("the worst value is found among more than the API ranks, or gives in one answer", async ({ page }) => {
  const tenant = Tenant.create();
  const fine = (prefix: string, values: number, each: number) =>
    many(values * each, (n) => ({ outcome: "success", actor: { id: `${prefix}-${n % values}` } }));
  await tenant.append([...fine("a", 1100, 2), ...many(1, () => ({ outcome: "failure", actor: { id: "worst" } }))]);
  await page.goto(tenant.link("/breakdown?group_by=actor_id"));
  await expect(rows(page).first()).toContainText("worst");
  await expect(page.getByText("1,101 values")).toBeVisible();

  await tenant.append(fine("b", 9000, 1));
  await button(page, "Refresh").click();
  await page.getByLabel("Rank").selectOption("rate");
  await expect(rows(page)).toHaveText([/^worst1100%/, /^All other events.*11,200$/]);
  await expect(page.getByText("Every value that has a failure")).toBeVisible();
});
