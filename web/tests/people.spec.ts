import { button, expect, rows, test } from "./page";
import { serverURL, Tenant } from "./tenant";

test("a person signs in at the provider, comes back to the address, and is named by a Reveal", async ({ page }) => {
  const tenant = Tenant.create();
  await tenant.append([{ timestamp: "2026-03-02T12:00:00Z", activity_type: "A", actor: { id: "u", name: "Ada" } }]);
  const address = `${serverURL()}/?tenant=${tenant.name}#/actor?actor_id=u`;
  async function signInAs(user: string) {
    await page.goto(address);
    await page.getByRole("link", { name: "Sign in with 127.0.0.1" }).click();
    await page.getByLabel("User").fill(user);
    await page.getByLabel("Tenant").fill(tenant.name);
    await button(page, "Go on").click();
  }

  await signInAs("");
  await expect(page.getByRole("alert")).toHaveText("Not signed in: access_denied.");
  await page.goto(`${serverURL()}/sign-in?code=c&state=s`);
  await expect(page.getByRole("alert")).toContainText("this tab has not started to sign in");

  await signInAs("auditor-1");
  await expect(page.locator(".caller")).toContainText("auditor-1");
  await expect(page).toHaveURL(address);
  await button(page, "Reveal").click();
  await expect(rows(page)).toContainText(["Ada"]);
  const { items } = await tenant.call("/v1/events?log=system&activity_type=restricted_read");
  expect(items).toMatchObject([{ actor: { actor_type: "user", id: "auditor-1" } }]);
});
