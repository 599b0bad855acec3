// A packed copy comes with `dist`. A clone compiles what has changed, so that it never runs stale code after a pull or an edit.
const fs = require("node:fs");
const { dirname, join } = require("node:path");

const root = join(__dirname, "..");
const dist = join(root, "dist");

const filesIn = (folder, ending) =>
  fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(ending)) : [];
const changedAt = (path) => fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function compile(source, target) {
  const options = { swcrc: false, jsc: { target: "es2023" }, module: { type: "commonjs", importInterop: "node" } };
  const { code } = require("@swc/core").transformFileSync(source, options);
  fs.mkdirSync(dirname(target), { recursive: true });
  // Another process may be loading the file.
  fs.writeFileSync(`${target}.${process.pid}`, code);
  fs.renameSync(`${target}.${process.pid}`, target);
}

if (fs.existsSync(join(root, "tsconfig.json"))) {
  const sources = require("../tsconfig.json").include.flatMap((name) =>
    name.endsWith(".ts") ? name : filesIn(join(root, name), ".ts").map((file) => join(name, file)),
  );
  const targets = new Map(sources.map((source) => [source.replace(/ts$/, "js"), join(root, source)]));
  const stale = [...targets].filter(([name, source]) => changedAt(join(dist, name)) < changedAt(source));
  for (const [name, source] of stale) compile(source, join(dist, name));
  // The lab runs under sudo, and the clone's owner must still be able to compile after that.
  const { uid, gid } = fs.statSync(root);
  if (stale.length > 0 && process.getuid() === 0 && uid !== 0) {
    for (const name of ["", ...filesIn(dist, "")]) fs.lchownSync(join(dist, name), uid, gid);
  }
  // A file that has become a folder would go on hiding it.
  for (const name of filesIn(dist, ".js")) if (!targets.has(name)) fs.rmSync(join(dist, name), { force: true });
}
