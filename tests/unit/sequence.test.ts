import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { SMALL_WAVE, mostLargeWaves, orderOf } from "../../core/plan/order";
import { invocationOf } from "../../core/steps/invocation";
import { packOrder, packStoredOrder, unpackOrder } from "../../core/steps/packed";
import { SCRIPTS_FOLDER, scriptText, scriptsFor } from "../../core/steps/scripts";
import { sequenceOf, stagedFor, stagedName } from "../../core/steps/sequence";
import { argumentsOf } from "../../core/steps/spec";
import { CLUSTER_ID, SEEDED } from "../support/stacks";

const AWKWARD = [..."'\"`$\\ \t\n!#;|*é", "$(id)", "#slipway", "\npart=other", "staged=x", "a"];
const text = fc.string({ unit: fc.constantFrom(...AWKWARD), minLength: 1 });
const host = { name: "w1", roles: ["worker"] };
const plan = { clusterId: CLUSTER_ID, inspections: new Map() };
const folder = mkdtempSync(join(tmpdir(), "slipway-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** The real scripts, with their folder and locks moved to a scratch folder. Each step only prints what it is given. */
function runSequence(specs, secrets, records = () => ({})) {
  for (const name of ["scripts", "staged", "steps"]) mkdirSync(join(folder, name), { recursive: true });
  for (const name of scriptsFor(host)) {
    const moved = scriptText(name)
      .replace("state=/var/lib/slipway", `state=${folder}`)
      .replaceAll("/run/slipway-", `${folder}/`);
    writeFileSync(join(folder, "scripts", name), moved);
  }
  writeFileSync(
    join(folder, "scripts/given.sh"),
    `eval "given=($(sed '1,/^#slipway$/d'))"; printf '%s\\0' "$1" "\${given[@]}"`,
  );
  writeFileSync(join(folder, "owner"), `format=1\ncluster=${CLUSTER_ID}\nnode=w1\n`);
  for (const staged of specs.flatMap((spec) => stagedFor(spec, secrets)))
    writeFileSync(join(folder, "staged", stagedName(staged)), staged);
  const parts = specs.map((spec) => ({ invocation: invocationOf(plan, host, spec), isKeyed: true }));
  const { command, input } = sequenceOf(plan, host, { user: "root" }, { name: "node" }, parts);
  const sent = input(specs.map(() => secrets));
  for (const [name, record] of Object.entries(records(command, sent)))
    writeFileSync(join(folder, "steps", name), record);
  const said = execFileSync("sh", ["-c", command.replace(SCRIPTS_FOLDER, join(folder, "scripts"))], { input: sent });
  return { command, given: said.toString().split("\0").slice(0, -1) };
}

test("any text reaches its step as it was, be it staged, secret or neither", () => {
  const values = fc.sample(text, { ...SEEDED, numRuns: 3000 });
  const files = (under) => values.slice(0, 30).map((content, index) => ({ path: `${under}/${index}`, content }));
  const spec = {
    name: "first",
    script: "given",
    settings: { word: values },
    files: [...files("/etc"), ...files("/var")],
  };
  const secrets = { settings: { password: "hunter2" }, files: files("/secret") };
  const { command, given } = runSequence([spec], secrets);
  const wanted = ["step=first", ...argumentsOf(spec), ...argumentsOf(secrets, "600")];
  expect(given.filter((each) => !/^(secret-)?(revision|digest)=/.test(each)).sort()).toEqual(wanted.sort());
  expect(given.at(-1)).toMatch(/^secret-digest=/);
  expect(command).not.toMatch(/hunter2|\/secret\/|\/etc\/|\/var\/\d|word=/);
  expect(stagedFor(spec, secrets).join()).not.toContain("hunter2");
});

test("a step is left out only if the host has both of its revisions", () => {
  const specs = ["intact", "new-secret", "new-settings"].map((name) => ({ name, script: "given" }));
  const { given } = runSequence(specs, {}, (command, input) => {
    const [shown, hidden] = [command.match(/(?<='revision=)[^']*/g), input.match(/(?<=secret-revision=)[^']*/g)];
    return {
      intact: `revision ${shown[0]}\nsecret-revision ${hidden[0]}\n`,
      "new-secret": `revision ${shown[1]}\nsecret-revision old\n`,
      "new-settings": `revision old:\nsecret-revision ${hidden[2]}\n`,
    };
  });
  expect(given.filter((each) => each.startsWith("step="))).toEqual(["step=new-secret", "step=new-settings"]);
});

test("the stack file alone gives enough resources to end each large wave, whichever workers are in service", () => {
  const pace = fc.oneof(
    fc.integer({ min: 1, max: 30 }).map(String),
    fc.integer({ min: 1, max: 100 }).map((share) => `${share}%`),
  );
  fc.assert(
    fc.property(fc.array(fc.boolean(), { maxLength: 120, size: "max" }), pace, (live, maxUnavailable) => {
      const hosts = live.map((isLive) => ({ roles: ["worker"], isLive }));
      const { waves } = orderOf(hosts, { maxUnavailable, isLive: ({ isLive }) => isLive, isHealthy: () => true });
      const large = waves.slice(0, -1).filter((wave) => wave.length > SMALL_WAVE);
      expect(large.length).toBeLessThanOrEqual(mostLargeWaves(hosts.length, maxUnavailable));
    }),
    SEEDED,
  );
  expect([mostLargeWaves(19, "20%"), mostLargeWaves(500, "20%"), mostLargeWaves(500, "1")]).toEqual([0, 5, 0]);
});

test("an input is read back as it was, packed or not", () => {
  const order = { clusterId: CLUSTER_ID, hosts: fc.sample(text, SEEDED) };
  for (const pack of [packOrder, packStoredOrder, JSON.stringify])
    expect(unpackOrder(JSON.parse(pack(order)))).toEqual(order);
});
