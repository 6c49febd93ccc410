import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { button, expect, rows, save, test } from "./page";
import { failures, orders, range } from "./shop";
import { auditapi, Tenant } from "./tenant";

async function start(page: Page, format: string, restricted = false) {
  await expect(rows(page).first()).toBeVisible();
  await button(page, "Export").click();
  await page.getByLabel("Format").selectOption(format);
  if (restricted) {
    const box = page.getByLabel("With restricted values");
    expect((await box.boundingBox())?.width).toBeLessThan(20);
    await box.check();
  }
  await button(page, "Start").click();
}

/** Saves the file and its manifest, has the command verify them, and returns the file's lines. */
async function verified(page: Page, tenant: Tenant, what: string) {
  const paths = [];
  for (const name of [`Save ${what}`, "Save the manifest"]) {
    paths.push(await save(page.getByRole("link", { name })));
  }
  const [file = ""] = paths;
  const { public_key } = await tenant.call("/v1/public-key");
  expect(auditapi("verify", "--public-key", public_key, file)).toContain("is whole and unchanged");
  return readFileSync(file, "utf8").trimEnd().split("\n");
}

test("a screen's snapshot is exported in a report run", async ({ page }) => {
  const tenant = Tenant.create().narrowed("read,write,restricted,export");
  const event = (outcome: string) => ({
    timestamp: "2026-03-02T12:00:00Z",
    activity_type: "=1+1",
    outcome,
    actor: { name: "Ada" },
  });
  await tenant.append([...Array(450).fill(event("failure")), event("success")]);
  await page.goto(tenant.link("/events?outcome=failure"));
  await expect(rows(page).first()).toBeVisible();
  await tenant.append([event("failure")]); // after the snapshot

  await start(page, "csv", true);
  await expect(page.getByText("Save the manifest")).toBeVisible();
  await page.mouse.click(5, 5); // outside the dialog
  const [, ...lines] = await verified(page, tenant, "450 events");
  expect(lines.filter((line) => line.includes(",'=1+1,") && line.includes(",Ada,"))).toHaveLength(450);
  expect((await tenant.call("/v1/report-runs")).items).toMatchObject([{ status: "succeeded", rows_total: 450 }]);
});

test("a key that may only read exports a list with the screen's own filters, and nothing restricted", async ({
  page,
}) => {
  const tenant = Tenant.shop().narrowed("read");
  await page.goto(tenant.link(`/entities?${range}&unrecovered=true`));
  await start(page, "ndjson");
  const entities = await verified(page, tenant, `${orders / 10} entities`);
  expect(entities.map((line) => JSON.parse(line).failure_count)).toEqual(Array(orders / 10).fill(1));

  await button(page, "Close").click();
  await page.goto(tenant.link(`/events?${range}&outcome=failure`));
  await start(page, "parquet");
  await verified(page, tenant, `${failures.length} events`);

  await button(page, "Close").click();
  await button(page, "Export").click();
  await expect(page.getByLabel("Format")).toBeVisible();
  await expect(page.getByLabel("With restricted values")).toHaveCount(0);
});
