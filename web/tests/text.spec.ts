import { button, expect, test } from "./page";
import { serverURL, Tenant } from "./tenant";

const markup = `<u id=made>"'&amp;</u><img src=x onerror=alert(1)>?a=b&key=c#%`;

test("markup in an event stays text on every screen", async ({ page }) => {
  const tenant = Tenant.create();
  const event = {
    activity_type: markup,
    outcome: "failure",
    error_code: markup,
    parent_flow: { type: markup, correlation_id: markup },
    entity: { type: markup, id: markup, after_value: { [markup]: markup } },
    actor: { id: markup, name: markup, context: { session_id: markup } },
    metadata: { [markup]: markup },
  };
  await tenant.append(["2026-03-02T12:00:00Z", "2026-03-02T12:01:00Z"].map((timestamp) => ({ timestamp, ...event })));
  async function expectText(selector: string) {
    await expect(page.locator(selector).first()).toContainText(markup);
    await expect(page.locator("#made, img[src=x]")).toHaveCount(0);
  }

  await page.goto(tenant.link("/?from=2026-03-02"));
  await expectText("tbody");
  for (const screen of ["Breakdown", "Steps", "Flows", "Entities", "Events"]) {
    await page.getByRole("navigation").getByRole("link", { name: screen }).click();
    await expect(page).toHaveTitle(`${screen} · auditapi`);
    await expectText("tbody");
  }
  for (const related of ["Flow", "Actor's trail", "Entity history"]) {
    await page.locator("a.open").first().click();
    await expectText(".fields");
    await page.getByRole("complementary").getByRole("link", { name: related, exact: true }).click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(`${related.split(/\W/)[0]} ${markup}`);
    await expectText("tbody");
  }
  await expectText(".chip");
  await button(page, "Reveal").click();
  await expect(page.locator("ins").first()).toHaveText(JSON.stringify(markup));
  await expect(page.locator("#made")).toHaveCount(0);
});

test("the policy refuses markup from a string, and inline script", async ({ context }) => {
  const page = await context.newPage();
  for (const path of ["/", "/docs"]) {
    const response = await page.goto(serverURL() + path);
    expect(response?.headers()["content-security-policy"]).toMatch(
      /^default-src 'none'; script-src 'self';(?!.*unsafe)/,
    );
    await expect(page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<u>"))).rejects.toThrow(
      /TrustedHTML/,
    );
  }
});
