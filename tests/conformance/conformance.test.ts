import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE } from "../../core/supply/cache";
import { registries } from "../../lab/supply/registries";
import { labVersionsFor } from "../../lab/supply/versions";
import { report } from "../support/bench";
import { GuestBench, NEWEST } from "../support/guests";
import { needing } from "../support/needs";
import { succeed } from "../support/project";
import { buildSuite, publishTestImages } from "./supply";

const CONTAINERS = { m1: "10.9.0.11", w1: "10.9.0.21", w2: "10.9.0.22" };
const GUESTS = { g1: "10.9.0.31", g2: "10.9.0.32" };
/** Their pods are privileged. A container denies those its host's devices, so there they would wait for a quarter of an hour. */
const PRIVILEGED = "Job should allow to use (the|a) pod failure policy";
const REPORTS = join(CACHE, "conformance-reports");

const entries = (hosts, more = {}) =>
  Object.fromEntries(
    Object.entries(hosts).map(([name, address]) => [
      name,
      { address, roles: [name === "m1" ? "control-plane" : "worker"], ...more },
    ]),
  );
const literally = (text) => text.replace(/[^\w ]/g, "\\$&");

needing("root")(`the conformance tests of Kubernetes ${NEWEST}`, () => {
  let bench, built;
  /** The tests that have not passed yet. */
  let left = [];

  /** Gives the name, state and failure of each conformance test that it chose. */
  async function ginkgo(name, ...options) {
    const kubeconfig = bench.write("kubeconfig", await bench.kubectl("config", "view", "--raw"));
    const kubectl = join(await registries.programs("kubernetes", NEWEST), "kubectl");
    const ofSuite = ["--provider=skeleton", `--kubeconfig=${kubeconfig}`, `--kubectl-path=${kubectl}`];
    const command = [built.ginkgo, "--no-color", "--timeout=2h", "--label-filter=Conformance", ...options];
    const logged = ["bash", "-c", '"$@" &>"$0"', join(REPORTS, `${name}.log`)];
    const output = [`--output-dir=${REPORTS}`, `--json-report=${name}.json`];
    await bench.run([...logged, ...command, ...output, built.suite, "--", ...ofSuite, "--disable-log-dump"]);
    const [{ SpecReports }] = JSON.parse(readFileSync(join(REPORTS, `${name}.json`), "utf8"));
    return SpecReports.map(({ ContainerHierarchyTexts, LeafNodeText, State, Failure }) => ({
      name: [...(ContainerHierarchyTexts ?? []), LeafNodeText].join(" "),
      state: State,
      cause: Failure?.Message.slice(0, 300),
    })).filter((test) => test.name.includes("[Conformance]"));
  }

  beforeAll(async () => {
    mkdirSync(REPORTS, { recursive: true });
    const versions = labVersionsFor(NEWEST);
    bench = await GuestBench.open([versions]);
    built = await buildSuite(NEWEST);
    await publishTestImages(built, versions);
    await bench.makeHosts(CONTAINERS);
    await bench.stack("conformance", bench.accessTo(CONTAINERS.m1), {
      "slipway:hosts": entries(CONTAINERS),
      "slipway:kubernetes": { version: NEWEST, kubelet: { config: { failCgroupV1: false } } },
    });
    await succeed(bench.up());
  });
  afterAll(() => bench.close());

  test("all are run, on containers unless they need a privileged pod", async () => {
    const tests = await ginkgo("containers", "--procs=10", `--skip=${PRIVILEGED}`);
    left = tests.filter(({ state }) => state !== "passed");
    report(`${tests.length - left.length} of ${tests.length} passed on containers. The reports are in ${REPORTS}`);
    for (const { name, state, cause = "" } of left) report(`${state} on containers: ${name} ${cause}`);
    expect(tests.length).toBeGreaterThan(400);
    // Many failures would not be the containers' fault, and would take guests hours to repeat.
    expect(left.length).toBeLessThan(30);
  });

  test("the rest pass on workers with a kernel of their own", async () => {
    await publishTestImages(built, labVersionsFor(NEWEST), true);
    await bench.makeGuests(GUESTS);
    await Promise.all(Object.values(GUESTS).map((address) => bench.install(address, "iptables haproxy")));
    for (const address of Object.values(GUESTS)) await bench.on(address, "systemctl disable --now haproxy");
    bench.configure({ "slipway:hosts": entries(GUESTS, { ssh: { user: "debian" } }) });
    await succeed(bench.up());
    await bench.kubectl("cordon", "w1", "w2");
    const names = left.map(({ name }) => name);
    const tests = await ginkgo("guests", "--procs=2", ...names.map((name) => `--focus=${literally(name)}`));
    const chosen = tests.filter(({ name }) => names.includes(name));
    report(`${chosen.filter(({ state }) => state === "passed").length} of ${names.length} passed on guests`);
    expect(chosen).toEqual(names.map(() => expect.objectContaining({ state: "passed" })));
  });
});
