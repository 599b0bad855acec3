import { relative } from "node:path";
import { quote } from "../../core/inspect/shell";
import { packagePath } from "../../core/package";

/** A local command that runs today's Slipway. Its path is relative, so state works from any checkout. */
export function slipwayCommand(verb: string): string {
  return `node ${quote(relative(process.cwd(), packagePath("bin/slipway.js")))} internal ${verb}`;
}
