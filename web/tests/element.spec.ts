import type { Page } from "@playwright/test";
import { expect, test } from "./page";
import { failures, shop } from "./shop";
import { Tenant } from "./tenant";

const set = (page: Page, attributes: Record<string, string>) =>
  page.locator("audit-count").evaluate((element, attributes) => {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  }, attributes);

async function open(page: Page, origin = "") {
  const { token } = await Tenant.shop().call("/v1/tokens", JSON.stringify({ pin: { "metadata.partner_id": ["p-1"] } }));
  await page.goto(origin);
  await set(page, { token });
}

test("<audit-count> counts on an allowed origin, inside its token's pin", async ({ page }) => {
  const inPin = (events: typeof shop) => events.filter((event) => event.metadata?.partner_id === "p-1");
  await open(page, process.env.TEST_HOST_ORIGIN);
  await expect(page.getByRole("status")).toHaveText(String(inPin(failures).length));

  await set(page, { list: "flows", scope: "metadata.partner_id=p-1" });
  const flows = new Set(inPin(shop).map((event) => event.parent_flow?.correlation_id));
  await expect(page.getByRole("status")).toHaveText(String(flows.size));

  await set(page, { scope: "metadata.partner_id=p-2" });
  await expect(page.getByRole("status")).toHaveText("–");
  await expect(page.locator("[part=note]")).toContainText("pin");

  const announced = page.evaluate(
    () =>
      new Promise((resolve) => addEventListener("audit-error", (event) => resolve((event as CustomEvent).detail.code))),
  );
  await set(page, { token: "not-a-token" });
  expect(await announced).toBe("unauthorized");
});

test("<audit-count> shows no number on an origin that is not allowed", async ({ page }) => {
  await open(page, process.env.TEST_OTHER_ORIGIN);
  await expect(page.locator("[part=note]")).toContainText(`does not allow ${process.env.TEST_OTHER_ORIGIN}`);
  await expect(page.getByRole("status")).toHaveText("–");
});

test("<audit-count> works as a module, and says that a token is empty", async ({ page }) => {
  await open(page, `${process.env.TEST_HOST_ORIGIN}/module`);
  await expect(page.getByRole("status")).toHaveText(/^\d+$/);
  await set(page, { token: "" });
  await expect(page.locator("[part=note]")).toHaveText("the token is empty");
});
