import { mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../support/needs";
import { attempt } from "../support/project";

const STARTED = 1_800_000_000.25;
/** How each systemctl prints that time. The older one knows only whole seconds, and the zone that it runs in. */
const FORMATS = { 249: "date", 252: "date -u" };
const PRECISION = { 249: "", 252: ".%6N" };

test.each([
  [252, -0.1, false],
  [252, 0.1, true],
  [249, -0.1, false],
  [249, 2, true],
])("under systemd %s, a file from %s s after its unit's start asks for a restart: %s", async (version, age, wanted) => {
  const folder = mkdtempSync(join(tmpdir(), "slipway-test-"));
  const file = join(folder, "config");
  writeFileSync(file, "");
  utimesSync(file, STARTED + age, STARTED + age);
  const script = `source core/steps/units.sh
    systemctl() { ${FORMATS[version]} -d @${STARTED} '+%a %F %T${PRECISION[version]} %Z'; }
    started_before some.service ${file}`;
  const { code, said } = await attempt(["bash", "-c", script], { cwd: ROOT, env: { ...process.env, TZ: "CST-8" } });
  rmSync(folder, { recursive: true });
  expect([code, said]).toEqual([wanted ? 0 : 1, ""]);
});
