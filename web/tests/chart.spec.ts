import type { Page } from "@playwright/test";
import { expect, test } from "./page";
import { Tenant } from "./tenant";

/** Opens the overview, and returns the time at which the chart has drawn a label. */
async function labelTimes(page: Page, from: string, to: string, zone: string) {
  await page.addInitScript(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
      this.canvas.setAttribute(
        "data-labels",
        JSON.stringify({ ...JSON.parse(this.canvas.dataset.labels ?? "{}"), [text]: x }),
      );
      fillText.call(this, text, x, y);
    };
  });
  await page.goto(Tenant.shop().link(`/?from=${from}&to=${to}&timezone=${zone}`));
  await expect(page.locator("canvas[data-labels]")).toBeVisible();
  const shares = await page.locator("canvas").evaluate((canvas) => {
    const { offsetLeft, offsetWidth } = document.querySelector(".u-over") as HTMLElement;
    const labels: Record<string, number> = JSON.parse(canvas.dataset.labels ?? "");
    return Object.entries(labels).map(([label, x]) => [label, (x - offsetLeft) / offsetWidth] as const);
  });
  const [start, end] = [Date.parse(from), Date.parse(to)];
  return (label: string, time: string) =>
    expect(new Map(shares).get(label), `${label} in ${zone}`).toBeCloseTo(
      (Date.parse(time) - start) / (end - start),
      2,
    );
}

for (const timezoneId of ["Europe/Berlin", "America/Los_Angeles"]) {
  test.describe(`in a browser set to ${timezoneId}`, () => {
    test.use({ timezoneId });

    test("each label of the chart stands at its time in the page's zone", async ({ page }) => {
      const years = await labelTimes(page, "2020-01-01T00:00:00Z", "2030-01-01T00:00:00Z", "UTC");
      years("2025", "2025-01-01T00:00:00Z");
      const days = await labelTimes(page, "2026-03-01T00:00:00Z", "2026-03-11T00:00:00Z", "UTC");
      days("Mar 4", "2026-03-04T00:00:00Z");
      const hours = await labelTimes(page, "2026-03-02T00:15:00Z", "2026-03-02T12:15:00Z", "Asia/Kathmandu");
      hours("09:00", "2026-03-02T03:15:00Z");
    });
  });
}
