// Builds dist, which package web embeds. The same sources and lock file give the same bytes.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
cpSync("src/static", "dist", { recursive: true });

const { metafile } = await build({
  entryPoints: {
    app: "src/main.tsx",
    reference: "src/reference/main.tsx",
    embed: "src/embed/main.tsx",
    "sign-in": "src/signin/main.tsx",
    "audit-log": "src/element/audit-log.ts",
    "audit-count": "src/element/audit-count.ts",
  },
  outdir: "dist/assets",
  bundle: true,
  minify: true,
  // A classic script, unlike a module, loads from another origin without CORS.
  format: "iife",
  target: ["chrome123", "firefox128", "safari17.5"],
  banner: { js: "/*! Third-party licences: /assets/licenses.txt */" },
  metafile: true,
});

const libraries = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
);
writeFileSync("dist/assets/licenses.txt", [...new Set(libraries)].sort().map(notice).join("\n\n"));

function notice(folder) {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} has no licence file`);
  return `${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").replaceAll("\r", "").trim()}\n`;
}
