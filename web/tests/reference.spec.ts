import { readFileSync } from "node:fs";
import { expect, test } from "./page";
import { serverURL } from "./tenant";

test("/docs shows every operation with no key and no other host", async ({ page }) => {
  const spec = readFileSync(new URL("../../api/openapi.yaml", import.meta.url), "utf8");
  const operations = [...spec.matchAll(/operationId: (\w+)/g)].map(([, id]) => `#${id}`);
  await page.goto(`${serverURL()}/docs/#listEvents`);
  await expect(page.locator("#listEvents h3")).toBeInViewport();
  await expect(page.locator(operations.join())).toHaveCount(operations.length);
  await expect(page.locator("#listEvents")).toContainText(/limit.*at most 200, default 50/);
  await expect(page.locator("#listEvents pre")).toContainText('curl "$AUDITAPI_URL/v1/events?');
  await expect(page.locator("#getEvent h4")).toContainText(["In the path", "In the query string"]);
  await expect(page.locator("pre").first()).toContainText("auditapi keys create");

  await page.locator("#listEvents").getByRole("link", { name: "EventPage" }).click();
  await expect(page.locator("#EventPage")).toBeInViewport();
  await expect(page.locator("#EventPage")).toContainText("total_in_scope");
  const dangling = await page
    .locator("a[href^='#']")
    .evaluateAll((links) =>
      links.map((link) => link.getAttribute("href") ?? "").filter((to) => !document.querySelector(to)),
    );
  expect(dangling).toEqual([]);
});
