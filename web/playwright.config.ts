import { defineConfig } from "@playwright/test";

if (!process.env.CHROMIUM) throw new Error("run `make test-web`, or set CHROMIUM to the browser's path");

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
  use: {
    viewport: { width: 1360, height: 850 },
    timezoneId: "Asia/Kolkata",
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
});
