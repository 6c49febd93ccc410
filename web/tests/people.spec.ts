import type { Page } from "@playwright/test";
import { button, expect, rows, test } from "./page";
import { serverURL, Tenant } from "./tenant";

const addressIn = (tenant: Tenant) => `${serverURL()}/?tenant=${tenant.name}#/actor?actor_id=u`;

async function signIn(page: Page, tenant: Tenant, user: string) {
  await page.goto(addressIn(tenant));
  await page.getByRole("link", { name: "Sign in with 127.0.0.1" }).click();
  await page.getByLabel("User").fill(user);
  await page.getByLabel("Tenant").fill(tenant.name);
  await button(page, "Go on").click();
}

test("a refusal of the provider, or an answer that nobody asked for, signs nobody in", async ({ page }) => {
  await signIn(page, Tenant.shop(), "");
  await expect(page.getByRole("alert")).toHaveText("Not signed in: access_denied.");
  await page.goto(`${serverURL()}/sign-in?code=c&state=s`);
  await expect(page.getByRole("alert")).toContainText("this tab has not started to sign in");
});

for (const token of ["an access token", "an ID token"]) {
  test(`a person signs in with ${token}, comes back to the address, and is named by a Reveal`, async ({ page }) => {
    const tenant = Tenant.create();
    await tenant.append([{ timestamp: "2026-03-02T12:00:00Z", activity_type: "A", actor: { id: "u", name: "Ada" } }]);
    if (token === "an ID token") {
      // This is what a server without --oidc-client-id says.
      const provider = await tenant.call("/sign-in.json");
      await page.route("**/sign-in.json", (route) =>
        route.fulfill({ json: { ...provider, client_id: provider.audience } }),
      );
    }
    await signIn(page, tenant, "auditor-1");
    await expect(page.locator(".caller")).toContainText("auditor-1");
    await expect(page).toHaveURL(addressIn(tenant));
    await button(page, "Reveal").click();
    await expect(rows(page)).toContainText(["Ada"]);
    const { items } = await tenant.call("/v1/events?log=system&activity_type=restricted_read");
    expect(items).toMatchObject([{ actor: { actor_type: "user", id: "auditor-1" } }]);
  });
}
