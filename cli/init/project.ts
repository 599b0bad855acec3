import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../core/package";

/** The files that make a folder a Pulumi project which runs the installed Slipway. */
export function projectFiles(): Record<string, string> {
  return {
    "Pulumi.yaml": readFileSync(join(ROOT, "Pulumi.yaml"), "utf8"),
    "program.js": 'module.exports = require("slipway/program.js");\n',
  };
}

export function writeProject(folder: string): void {
  const files = { ...projectFiles(), "package.json": '{ "private": true }\n' };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
}
