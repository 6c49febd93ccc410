import { resolve } from "node:path";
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
      grepInvert: /@chromium/,
      use: {
        browserName: "firefox" as const,
        channel: "moz-firefox", // an ordinary Firefox, driven over WebDriver BiDi, in place of Playwright's patched one
        launchOptions: {
          executablePath: FIREFOX,
          // Playwright loses a page that Back takes from the cache, and turns that off in Chromium too.
          firefoxUserPrefs: { "browser.sessionhistory.max_total_viewers": 0 },
          downloadsPath: resolve(`test-results/downloads-${process.pid}`),
        },
      },
    },
  ].filter(({ use }) => use.launchOptions.executablePath),
});
