// Runs Ruff's linter and formatter on the given files, with the Python client's settings. With --write, it formats them.
// Ruff's makers publish this build on npm, so linting needs no Python package.
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { PositionEncoding, Workspace } from "@astral-sh/ruff-wasm-nodejs";
import { parse } from "smol-toml";

const { values, positionals } = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });
const { tool } = parse(readFileSync(new URL("../python/pyproject.toml", import.meta.url), "utf8"));
const ruff = new Workspace(structuredClone(tool.ruff), PositionEncoding.Utf16);

for (const path of positionals) {
  const source = readFileSync(path, "utf8");
  if (source.startsWith("# Code generated")) continue;
  const formatted = ruff.format(source);
  if (values.write) writeFileSync(path, formatted);
  else if (formatted !== source) fail(`${path}: not formatted; run make format-clients`);
  for (const { code, message, start_location } of ruff.check(formatted)) {
    fail(`${path}:${start_location.row}:${start_location.column}: ${code} ${message}`);
  }
}

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}
