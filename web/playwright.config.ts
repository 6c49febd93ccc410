import { defineConfig } from "@playwright/test";

const { CHROMIUM, FIREFOX } = process.env;
if (!CHROMIUM && !FIREFOX) throw new Error("run `make test-web`, or set CHROMIUM or FIREFOX to the browser's path");

export default defineConfig({
  testDir: "tests",
  globalSetup: "./tests/server.ts",
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  // These bound a hang. No test passes by being quick.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { viewport: { width: 1360, height: 850 }, timezoneId: "Asia/Kolkata" },
  projects: [
    { name: "chromium", use: { launchOptions: { executablePath: CHROMIUM } } },
    {
      name: "firefox",
      // This channel drives an ordinary Firefox, over WebDriver BiDi, in place of Playwright's patched one.
      use: { browserName: "firefox" as const, channel: "moz-firefox", launchOptions: { executablePath: FIREFOX } },
    },
  ].filter(({ use }) => use.launchOptions.executablePath),
});
