import { join } from "node:path";
import { ROOT } from "../support/needs";
import { attempt } from "../support/project";

test.each(["bin/slipway.js", "program.js", "library.js"])("%s refuses Windows in one line", async (entry) => {
  const script = 'Object.defineProperty(process, "platform", { value: "win32" }); require(process.argv[1])';
  const { code, said } = await attempt([process.execPath, "-e", script, join(ROOT, entry)]);
  expect([code, said]).toEqual([1, expect.stringMatching(/^Slipway does not run on Windows\. .*WSL 2.*\n$/)]);
});
