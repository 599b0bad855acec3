#!/usr/bin/env node
require("./platform.js");
const { spawnSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { join } = require("node:path");

const root = join(__dirname, "..");
// npm writes this file last, so an install that was cut off is done again. A packed copy has no lock file.
if (existsSync(join(root, "package-lock.json")) && !existsSync(join(root, "node_modules/.package-lock.json"))) {
  console.error("Installing Slipway's packages...");
  const options = ["--ignore-scripts", "--include=dev", "--no-audit", "--no-fund"];
  const { status } = spawnSync("npm", ["ci", ...options], { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(1);
}
require("./compile.js");
require("../dist/cli/index.js");
