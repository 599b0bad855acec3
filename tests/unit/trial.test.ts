/** The shell that decides what is put back, removed or restarted, on a folder in place of a host. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { wholeScript } from "../../core/steps/scripts";
import { attempt, succeed } from "../support/project";

const folder = mkdtempSync(join(tmpdir(), "slipway-trial-"));
afterAll(() => rmSync(folder, { recursive: true }));

const preamble = (...more) => `${["step.sh", ...more].map(wholeScript).join("\n")}
  cd "$(mktemp -dp ${folder})"
  state=$PWD/state work=$PWD/work step=some trial=$PWD/state/trials/some setting[node]=m1
  mkdir -p "$work" "$state"/{owned,steps} host
  touch "$state/owned/some"
  systemctl() { :; }
  watch_from_a_unit() { :; }
  show() { grep -r '' host state/steps | sort; }`;
const shell = (script, ...more) => attempt(["bash", "-c", `${preamble(...more)}\n${script}`]);

describe("a trial", () => {
  const change = (works) => `echo old | tee host/{a,b} >"$work/last-record"; touch -d 2020-01-01 host/a
    begin_trial "one two" ${works}
    for name in a b c; do write 644 "$PWD/host/$name" first; write 644 "$PWD/host/$name" new; done`;

  test.concurrent("that fails puts back the files with their age, and the step's record", async () => {
    const { stdout, said } = await shell(`${change(true)}; fail_trial; show; date -r host/a +%Y`);
    expect(stdout).toBe("host/a:old\nhost/b:old\nstate/steps/some:old\n2020\n");
    expect(said).toContain("m1: the change of one two was rolled back, and the old settings serve again");
  });

  test.concurrent("leaves a program that has passed its files, and the step no record", async () => {
    const said = await succeed(shell(`${change(true)}; narrow_trial two "$PWD/host/b"; roll_back; roll_back; show`));
    expect(said).toBe("host/a:new\nhost/b:old\nhost/c:new");
  });

  test.concurrent.each([
    ["has ended", `${change(true)}; end_trial`],
    ["never began, as the program was broken before", change(false)],
  ])("puts nothing back if it %s", async (_, script) => {
    const { said } = await shell(`${script}; fail_trial; show; find state -name old`);
    expect(said).toBe("host/a:new\nhost/b:new\nhost/c:new\n");
  });
});

test.concurrent("a host that sheds a role keeps what another of its steps has made too", async () => {
  const script = `printf '%s\\n' 'file /a' 'file /shared' 'tree /data' >state/owned/going
    printf '%s\\n' 'file /shared' 'file /ab' >state/owned/some
    going=("$state/owned/going"); owned file; owned tree`;
  expect(await succeed(shell(script, "removal.sh"))).toBe("/a\n/data");
});

test.concurrent("a step drops the files that it no longer wants, but no data and no other step's file", async () => {
  const script = `printf '%s\\n' 'file /kept' 'file /old' 'file /shared' 'tree /data' >state/owned/some
    echo 'file /shared' >state/owned/other; echo 'file /kept' >"$work/kept"
    undo() { echo "undo $*"; }; drop_unwanted; cat state/owned/some`;
  expect(await succeed(shell(script))).toBe("undo file /old\nfile /kept\ntree /data");
});

// The first member is the one that would restart: h is healthy, d is down, and l is a learner.
test.concurrent.each([
  ["h", true],
  ["hh", true],
  ["hhh", true],
  ["dhh", true],
  ["hhd", false],
  ["hhdl", false],
  ["hhhhd", true],
  ["hhhdd", false],
])("of the members %s the first may restart: %s", async (members, expected) => {
  const list = [...members].map((kind, n) => `id ${kind}${n} ${kind === "l"} name`).join("\n");
  const script = `members_of() { echo "${list}"; }; is_healthy() { [[ $1 != d* ]]; }; quorum_holds_without ${members[0]}0`;
  expect((await shell(script, "members.sh")).code === 0).toBe(expected);
});

test.concurrent.each([
  [500, "1 2 3", true],
  [250, "2 3", true],
  [60, "3", true],
  [0, "3", false],
])("with %s of 1000 KiB free, the snapshots %s stay, and one is taken: %s", async (free, kept, isTaken) => {
  const script = `touch host/{scheduled-{1,2,3},backup-0}.db
    df() { echo "disk 1000 - $((${free} + 100 * (4 - $(ls host | wc -l))))"; }
    if make_room_for_snapshot host 100; then echo true; else echo false; fi
    ls host | tr -cd '0-9\\n' | xargs`;
  expect((await shell(script, "members.sh")).stdout).toBe(`${isTaken}\n0 ${kept}\n`);
});
