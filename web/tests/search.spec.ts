import {
  button,
  expect,
  expectOpens,
  expectWholeList,
  exported,
  narrow,
  region,
  rows,
  search,
  searchBox,
  test,
} from "./page";
import { failures, range, shop } from "./shop";
import { Tenant } from "./tenant";

const timestamp = "2026-03-02T12:00:00Z";

test("a search is completed by the keyboard, and goes with every screen, link and export", async ({ page }) => {
  const { keyboard } = page;
  const options = page.getByRole("listbox").getByRole("option");
  const found = failures.filter((event) => event.metadata?.partner_id === "p-2");
  await page.goto(Tenant.shop().link(`/events?${range}`));
  await expect(rows(page).first()).toBeVisible();
  await keyboard.type("soutcome=failure partn");
  await expect(options).toHaveText(["metadata.partner_id"]);
  await keyboard.press("ArrowDown");
  await keyboard.type("\n2");
  await expect(options).toHaveText([/^p-2 \d+$/]);
  await keyboard.press("ArrowUp");
  await keyboard.type("\n\n");
  await expect(searchBox(page)).toHaveValue('outcome=failure metadata.partner_id = "p-2"');
  await expectWholeList(page, found.length);
  expect(await exported(page)).toHaveLength(found.length);

  await page.getByRole("link", { name: "Overview" }).click();
  await expectOpens(region(page, "Events").getByRole("link"), found.length);
  await button(page, "Clear").click();
  await expect(region(page, "Events").getByRole("link")).toHaveText(String(shop.length));
});

test("Enter searches for what is written, and not for a longer completion", async ({ page }) => {
  await page.goto(Tenant.shop().link("/events"));
  await searchBox(page).fill("actor.id = user-");
  await expect(page.getByRole("option", { name: "user-1" })).toBeVisible();
  await page.keyboard.press("Enter");
  await expectWholeList(page, 0);
});

test("a bad filter is marked where it goes wrong, and leaves no rows standing", async ({ page }) => {
  await page.goto(Tenant.shop().link("/events?entity_id=O-0"));
  await expectWholeList(page, 2);
  const start = 'actor.id != "👩" AND ';
  await search(page, `${start}colour = red`);
  await expect(page.getByRole("alert")).toContainText(/colour.*is not a field/);
  await expect(page.getByRole("alert").locator("code mark")).toHaveText("c");
  expect(await searchBox(page).evaluate((box: HTMLInputElement) => box.selectionStart)).toBe(start.length);
  await expect(rows(page)).toHaveCount(0);
  await page.goBack();
  await expect(searchBox(page)).toHaveValue("");
  await expectWholeList(page, 2);
});

test("only this and not this split a list in two, whatever the value", async ({ page }) => {
  const tenant = Tenant.create();
  const odd = 'a* "b" \\ OR c';
  await tenant.append([
    `{"timestamp": "${timestamp}", "activity_type": ${JSON.stringify(odd)}, "metadata": {"k8s.pod": "*"},
      "context": {"big": 9007199254740993, "a b": [{"on": true}], "held": "{\\"in\\": null}"}}`,
    `{"timestamp": "${timestamp}", "activity_type": "a", "metadata": {"k8s.pod": "p"},
      "context": {"big": 9007199254740992, "a b": [{"on": false}], "held": "{\\"in\\": 0}"}}`,
    { timestamp, activity_type: "bare" },
  ]);
  const [{ id }] = (await tenant.call("/v1/events?sort=seq")).items;
  const field = (path: string) => page.locator(".field").filter({ has: page.getByText(path, { exact: true }) });
  await page.goto(tenant.link(`/events?event=${id}`));
  for (const path of [
    "activity_type",
    'metadata["k8s.pod"]',
    "context.big",
    'context["a b"][0].on',
    "context.held › in",
  ]) {
    await narrow(field(path), "Only this");
    await expect(rows(page).locator(".activity"), path).toHaveText([odd]);
    await page.goBack();
    await narrow(field(path), "Not this");
    await expect(rows(page).locator(".activity"), path).toHaveText(["bare", "a"]);
    await page.goBack();
  }

  await search(page, "activity_type = a OR activity_type = bare");
  await expect(rows(page)).toHaveCount(2);
  await narrow(page.getByRole("cell", { name: "bare" }), "Not this");
  await expect(searchBox(page)).toHaveValue('(activity_type = a OR activity_type = bare) AND activity_type != "bare"');
  await expect(rows(page).locator(".activity")).toHaveText(["a"]);
});

test("only this takes a before or an after value", async ({ page }) => {
  const tenant = Tenant.create();
  const moved = (status: string) => ({
    timestamp,
    activity_type: status,
    entity: { id: status, before_value: { status: "new" }, after_value: { status } },
  });
  const { ids } = await tenant.append([moved("cancelled"), moved("paid")]);
  await page.goto(tenant.link(`/events?event=${ids[0]}`));
  await button(page, "Reveal").click();
  await page.getByText("entity.after_value (1 value)").click();
  await narrow(page.locator(".field", { hasText: "entity.after_value.status" }), "Only this");
  await expect(searchBox(page)).toHaveValue('entity.after_value.status = "cancelled"');
  await expect(rows(page).locator(".activity")).toHaveText(["cancelled"]);
});

test("typing reads nothing restricted, and a search that does says so, and what an erasure hides", async ({ page }) => {
  const tenant = Tenant.create();
  await tenant.append(["Ada", "Bea"].map((name) => ({ timestamp, activity_type: "A", actor: { id: name, name } })));
  await tenant.erase("Bea");
  await page.goto(tenant.link("/events"));
  await searchBox(page).fill("actor.id = ");
  await expect(page.getByRole("option", { name: "Ada" })).toBeVisible();
  await searchBox(page).fill("actor.name = ");
  await expect(page.getByText("It is recorded")).toBeVisible();
  await expect(page.getByRole("option", { name: "Ada" })).toHaveCount(0);
  expect(await tenant.restrictedReads()).toBe(0);

  await search(page, "actor.name:a");
  await expectWholeList(page, 1);
  await expect(page.getByRole("note")).toContainText("1 event could not be judged");
});
