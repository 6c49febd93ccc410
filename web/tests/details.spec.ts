import { button, expect, expectWholeList, rows, test } from "./page";
import { Tenant } from "./tenant";

const timestamp = "2026-03-02T12:00:00Z";

test("the diff compares what values mean, also inside a string of JSON", async ({ page }) => {
  const tenant = Tenant.create();
  await tenant.append([
    String.raw`{"timestamp": "${timestamp}", "activity_type": "EDITED", "entity": {"type": "User", "id": "u",
      "before_value": {"name": "Jos\u00e9", "city": "K\u00f6ln", "rate": 1.50, "policy": "{\"effect\": \"Deny\", \"n\": 1}"},
      "after_value":  {"name": "José", "city": "Bonn", "rate": 15e-1, "policy": "{\"n\":1,\"effect\":\"Allow\"}"}}}`,
  ]);
  await page.goto(tenant.link("/entity?entity_type=User&entity_id=u"));
  await button(page, "Reveal").click();
  await expect(page.locator(".diff dt")).toHaveText(["city", "policy › effect"]);
  await expect(page.locator("del")).toHaveText(['"Köln"', '"Deny"']);
});

test("a large context is folded, and characters that cannot be seen are named", async ({ page }) => {
  const tenant = Tenant.create();
  const records = Array.from({ length: 8000 }, (_, n) => ({ n, name: `record ${n}` }));
  const entity = { type: "File", id: "report\u202Efdp.exe" };
  await tenant.append([
    { timestamp, activity_type: "SENT 👩‍💻", entity, actor: { id: "ad\u200Bmin " }, context: { records } },
  ]);
  await page.goto(tenant.link("/events"));
  await rows(page).getByText("SENT").click();
  const codes = () =>
    rows(page)
      .locator("mark")
      .evaluateAll((marks) => marks.map((mark) => mark.dataset.code));
  expect(await codes()).toEqual(["U+202E", "U+200B", "U+0020"]);

  const panel = page.getByRole("complementary");
  await panel.getByText("context (1 value)").click();
  await panel.getByText("context.records (8,000 values)").click();
  await expect(panel.getByText("record 49", { exact: true })).toBeVisible();
  await expect(button(panel, "Show more (15,900 left)")).toBeVisible();
  await expect(panel.locator("mark")).toHaveCount(3);
});

test("the keyboard reaches Reveal, a failed one leaves the event, and a read leads to its record", async ({ page }) => {
  const tenant = Tenant.create();
  await tenant.append(["Ada", "Bea"].map((name) => ({ timestamp, activity_type: "A", actor: { id: "u", name } })));
  await page.goto(tenant.link("/events"));
  await expectWholeList(page, 2);
  const panel = page.getByRole("complementary");
  await page.keyboard.type("j\n");
  await expect(panel).toContainText("actor.id");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await expect(button(panel, "Reveal")).toBeFocused();

  const refusal = { status: 403, contentType: "application/problem+json", json: { code: "forbidden", detail: "no" } };
  await page.route(/restricted/, (route) => route.fulfill(refusal), { times: 1 });
  await page.keyboard.press("Enter");
  await expect(panel.getByRole("alert")).toHaveText("Not revealed: no.");
  await expect(panel).toContainText("actor.id");
  await page.keyboard.press("Enter");
  await expect(panel).toContainText("Bea");

  await tenant.call("/v1/events?fields=actor.name&sort=seq&limit=1"); // of the other event
  await panel.getByText("Who has read").click();
  await expect(panel.getByRole("listitem")).toHaveText([new RegExp(`key ${(await tenant.call("/v1/me")).name}$`)]);
  await panel.getByRole("listitem").getByRole("link").click();
  await expect(page.getByLabel("Log", { exact: true })).toHaveValue("system");
  await expect(panel).toContainText("restricted_read");
});

test("long values can be read, and actor and flow are there, at 1024 px", async ({ page }) => {
  const tenant = Tenant.create();
  const id = `arn:aws:sts::123456789012:assumed-role/${"AWSReservedSSO_Administrator".repeat(3)}/ada`;
  const error_code = "Client.InvalidLaunchTemplateName.NotFoundException";
  await tenant.append([
    {
      timestamp,
      activity_type: "Run",
      error_code,
      entity: { id },
      actor: { id },
      parent_flow: { correlation_id: "f" },
    },
  ]);
  await page.setViewportSize({ width: 1024, height: 700 });
  await page.goto(tenant.link("/events"));
  await expect(rows(page).locator("td:visible")).toHaveCount(6);
  const cut = (boxes: Element[]) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length;
  expect(await page.locator("html, td, .scroll").evaluateAll(cut)).toBe(0);
});
