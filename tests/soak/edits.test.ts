import { readFileSync, writeFileSync } from "node:fs";
import { quote } from "../../core/inspect/shell";
import { IMAGE, eventually, report, startTimes } from "../support/bench";
import { ADDRESS, OLD_VERSIONS, methodOr, openCluster, statusOf } from "../support/layouts";
import { needing } from "../support/needs";
import { planOf, watchRestarts } from "../support/plan";
import { succeed } from "../support/project";
import { asConfig, randomEdits } from "../support/random-edits";
import { object } from "../support/workload";
import { startWriter } from "../support/writer";

const method = methodOr("binary");
const SEED = Number(process.env.SLIPWAY_SEED ?? 1);
const EDITS = randomEdits(SEED, Number(process.env.SLIPWAY_EDITS ?? 100));
const NODES = ["m1", "w1"];
const KUBECTL = "kubectl --kubeconfig /etc/kubernetes/super-admin.conf";

function outcomeOf({ code, said }) {
  if (code === 0) return "applied";
  if (said.includes("was rolled back")) return "rolled back";
  return /command:\S+ \S+ (creating|updating|deleting)/.test(said) ? "stopped" : "refused";
}

needing("root")(`seed ${SEED} under ${method}:`, () => {
  let bench, writer;
  const counts = { refused: 0, stopped: 0, applied: 0, "rolled back": 0 };
  const programs = () => Promise.all(NODES.map((name) => startTimes(bench.machine(ADDRESS[name]))));

  /** A Job takes the API server, the controller manager, the scheduler and a node. */
  async function runsNewPod(name) {
    const containers = [{ name: "job", image: IMAGE, command: ["sh", "-c", ":"] }];
    const spec = { containers, restartPolicy: "Never", tolerations: [{ operator: "Exists" }] };
    const job = object("batch/v1", "Job", name, { template: { spec } });
    await bench.on(
      ADDRESS.m1,
      `${KUBECTL} create -f - <<<${quote(JSON.stringify(job))}
      ${KUBECTL} wait job/${name} --for=condition=Complete --timeout=90s
      ${KUBECTL} delete job/${name} --cascade=foreground --timeout=60s`,
    );
  }

  beforeAll(async () => {
    const kubernetes = { method, version: OLD_VERSIONS.kubernetes, endpoint: {} };
    bench = await openCluster(NODES, kubernetes, {}, true);
    await succeed(bench.up());
    // An edit may move the endpoint to where only the hosts can follow it.
    bench.kubectl = (...words) => bench.on(ADDRESS.m1, `${KUBECTL} ${words.map(quote).join(" ")}`);
    writer = await startWriter(bench, "", { from: ADDRESS.m1, loginOf: ADDRESS.m1 });
  });
  afterAll(() => bench.close());

  test.each(EDITS.map((edit, index) => [index + 1, ...edit]))("edit %i sets %s to %j", async (number, key, value) => {
    const file = bench.path(bench.stackFile);
    const [text, before] = [readFileSync(file), await programs()];
    bench.configure(asConfig(key, value));
    const check = await watchRestarts(Object.fromEntries(NODES.map((name) => [name, bench.machine(ADDRESS[name])])));
    const plan = await planOf(bench);
    const result = await bench.up();
    const outcome = outcomeOf(result);
    counts[outcome]++;
    if (outcome !== "applied") writeFileSync(file, text);
    const reason =
      result.said
        .split("Diagnostics:")
        .at(-1)
        .match(/(?<=^ *slipway: |found \d+ problems?:\s+)\S.{0,200}/m)?.[0] ?? "";
    process.stderr.write(`    ${outcome} ${reason}\n`);

    expect(result.said).not.toMatch(/unhandled exception|^\s+at .*\.ts:\d+/m);
    if (outcome === "applied") await check(plan);
    expect(plan.outcome === "refused").toBe(outcome === "refused");
    if (outcome === "rolled back") expect(result.said).toContain("the old settings serve again");
    if (["refused", "stopped"].includes(outcome)) expect(await programs()).toEqual(before);
    await runsNewPod(`after-${number}`);
    if (["stopped", "rolled back"].includes(outcome)) await succeed(bench.up());
  });

  test("no acknowledged write is lost, and the cluster is healthy and as the stack file has it", async () => {
    report(`${JSON.stringify(counts)}, and the longest pause between writes was ${await writer.stop()} s`);
    await eventually(async () => expect((await statusOf(bench)).problems).toEqual([]));
    await bench.expectNoChanges();
  });
});
