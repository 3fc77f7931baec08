// Bundles the page's libraries, at their locked versions, into the folder that is given.

import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const folder = process.argv[2];
const bundles = ["libraries", "d3"];
const { metafile } = buildSync({
  entryPoints: bundles.map((name) => `web/${name}.js`),
  outdir: folder,
  bundle: true,
  minify: true,
  format: "esm",
  metafile: true,
});
// An entry only re-exports, so it doubles as its bundle's types.
for (const name of bundles) copyFileSync(`web/${name}.js`, `${folder}/${name}.d.ts`);

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^node_modules\/([^/]+)/)?.[1] ?? [],
);
const licences = [...new Set(packages)].sort().map((name) => {
  const read = (file) => readFileSync(`node_modules/${name}/${file}`, "utf8");
  return `${name} ${JSON.parse(read("package.json")).version}\n\n${read("LICENSE").trim()}\n`;
});
writeFileSync(`${folder}/LICENSES.txt`, licences.join("\n\n"));
