import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { wholeScript } from "../../core/steps/scripts";
import { attempt } from "../support/project";

const work = mkdtempSync(join(tmpdir(), "slipway-wait-"));
afterAll(() => rmSync(work, { recursive: true }));

const shell = (script) =>
  attempt(["bash", "-c", `${wholeScript("step.sh")}\nwork=$(mktemp -dp ${work}) wait_step=1\n${script}`]);

test.concurrent.each([
  ["the program uses a whole processor", "1500 1500 3000", true],
  ["the host has no idle time", "0 100 3000", true],
  ["both are idle", "1 2900 3000", false],
])("when %s, it is at work: %s, %s", async (_, ticks, expected) => {
  const { code } = await shell(`nproc() { echo 2; }; is_at_work "0 0 0" "${ticks}"`);
  expect(code === 0).toBe(expected);
});

test.concurrent("a busy program is waited for beyond the limit", async () => {
  const { code, said } = await shell(`
    while ((SECONDS < 20)); do :; done &
    trap 'kill $!' EXIT
    is_up() { watch_process $!; ((SECONDS > 6)); }
    wait_for 2 it "" is_up`);
  expect({ code, said }).toEqual({ code: 0, said: "" });
});

test.concurrent("but not for ever", async () => {
  const { said } = await shell(`wait_factor=3; is_at_work() { true; }; wait_for 1 it "" false`);
  expect(Number(/gave up waiting for it after (\d+) s/.exec(said)[1])).toBeGreaterThanOrEqual(3);
});

test.concurrent.each([
  ["nothing is at work", `is_at_work() { false; }; wait_for 2 it "" false`],
  ["the command gives up", `is_at_work() { true; }; hopeless() { give_up; false; }; wait_for 100 it "" hopeless`],
  ["the unit keeps crashing", `restarts_of() { echo "$SECONDS"; }; wait_for 100 it "" false`],
])("the wait is not prolonged when %s", async (_, script) => {
  const { said } = await shell(script);
  expect(Number(/gave up waiting for it after (\d+) s/.exec(said)[1])).toBeLessThan(18);
});
