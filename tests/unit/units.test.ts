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

test("a log is cut at its last crash, and only its errors and its last line are told", async () => {
  const chatter = (count) => Array.from({ length: count }, (_, index) => `I0101 00:00:00.${index} all is well`);
  const failure = 'E0101 00:00:01.5 run.go:72] "command failed" err="no cipher for HTTP/2"';
  const retries = chatter(40).map((line) => line.replace("I", "E").replace("all is well", "retrying"));
  const crash = "some.service: Main process exited, code=exited, status=1/FAILURE";
  const input = [...chatter(9), ...retries, failure, "bye", crash, ...chatter(50), "E0101 of the next start"].join(
    "\n",
  );
  const { stdout } = await attempt(["bash", "-c", "source core/steps/units.sh; telling_lines"], { cwd: ROOT, input });
  expect(stdout).toBe(`${retries.at(-1)}\n${failure}\nbye\n`);
});
