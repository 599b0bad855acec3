import fc from "fast-check";
import { causeOf } from "../../cli/run/failure";
import { Progress } from "../../cli/run/progress";
import { API_STAYS_UP, destroys, unlisted } from "../../core/plan/actions";
import { apiDuring } from "../../core/plan/outage";
import { planText } from "../../core/plan/plan-text";
import { changesBetween, fieldValues, flagValues, staticPodOf, unitFlags } from "../../core/plan/setting-changes";
import { flagsOf, serviceFile } from "../../core/steps/systemd";
import { SEEDED } from "../support/stacks";

const workers = (count) => Array.from({ length: count }, (_, index) => `w-${index + 1}`);
const planWith = (...stages) => ({
  cluster: "cluster",
  title: "prod",
  hosts: workers(100),
  stages,
  api: API_STAYS_UP,
  notes: [],
});
const restart = (host, unit, reason, wave = 0) => ({ action: "restart", host, unit, reason, wave });
const actions = fc.array(
  fc.record({
    action: fc.constantFrom("restart", "drain", "wipe", "delete-vm", "install", "update"),
    host: fc.constantFrom(...workers(300)),
    reason: fc.nat(99).map(String),
  }),
  { maxLength: 200, size: "max" },
);

test("500 like workers are one row, and what destroys stands out", () => {
  const plan = planWith(
    ["m-1", "m-2", "m-3"].map((host, wave) => restart(host, "kube-apiserver", "--event-ttl 1h -> 2h", wave)),
    workers(500).map((host, index) => restart(host, "kubelet", "maxPods 110 -> 150", Math.floor(index / 50))),
    [{ action: "wipe", host: "old", reason: "it is no longer listed" }],
  );
  expect(planText(plan).split("\n")).toEqual([
    "Plan for prod: 503 restarts, 1 host wiped. The API stays up.",
    "  1  m-1, then m-2, then m-3                   restart kube-apiserver  --event-ttl 1h -> 2h",
    "  2  w-1, w-2, w-3 and 497 more, 50 at a time  restart kubelet         maxPods 110 -> 150",
    "! 3  old                                       WIPE                    it is no longer listed",
  ]);
  const narrow = planText(plan, 50);
  expect(Math.max(...narrow.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(50);
  expect(narrow.split(/\s+/)).toEqual(planText(plan).split(/\s+/));
});

test("however long a plan is, it names every host on which something is destroyed", () => {
  fc.assert(
    fc.property(actions, (stage) => {
      const lines = planText(planWith(stage)).split("\n");
      const marked = lines.filter((line) => line.startsWith("!"));
      const words = new Set(marked.join(" ").split(/[ ,]+/));
      expect(stage.filter((each) => destroys(each) && !words.has(each.host))).toEqual([]);
      expect(lines.length - marked.length).toBeLessThanOrEqual(33);
    }),
    SEEDED,
  );
});

test("a run may do less than was confirmed, but restart, drain and destroy no more", () => {
  fc.assert(
    fc.property(actions, fc.nat(), (all, cut) => {
      const some = all.slice(0, cut % (all.length + 1));
      expect(unlisted([all], [some.map((each) => ({ ...each, reason: "another" }))])).toEqual([]);
      const isNew = ({ action, host }) => !some.some((each) => each.action === action && each.host === host);
      expect(unlisted([some], [all])).toEqual(
        all.filter((each) => isNew(each) && !["install", "update"].includes(each.action)),
      );
    }),
    SEEDED,
  );
});

test("any flag is read back from a unit as it was given, and its change takes one line", () => {
  const text = fc.string({ unit: fc.constantFrom(..."'\"$%\\ \t\n\r=né", "\u001b", "--") });
  fc.assert(
    fc.property(text, text, (one, other) => {
      const words = flagsOf({ one, other });
      const read = unitFlags(serviceFile({ name: "x", description: "x", command: ["/x", ...words] }).content);
      expect(read).toEqual(flagValues(words));
      expect(changesBetween(new Map(), read).join()).not.toMatch(/\p{C}/u);
    }),
    SEEDED,
  );
});

test("a change gives the old and the new value, but no login", () => {
  const old = fieldValues("maxPods: 110\nkubeReserved: { cpu: 100m }\nstaticPodURL: https://me:hunter2@example.com/a");
  const wanted = fieldValues("kubeReserved: { cpu: 1 }\nstaticPodURLHeader: { Authorization: [hunter2] }");
  expect(changesBetween(old, wanted)).toEqual([
    "kubeReserved.cpu 100m -> 1",
    "staticPodURLHeader.Authorization (not set) -> [secret]",
    "maxPods 110 -> (not set)",
    "staticPodURL https://[secret]@example.com/a -> (not set)",
  ]);
});

test.each(["", "*nowhere", "a: [", "text"])("a manifest that was damaged to %j has no settings", (manifest) => {
  expect(staticPodOf("kube-scheduler", { manifest, configuration: manifest }, new Map())).toEqual({ flags: new Map() });
});

test.each([
  [1, {}, "m-1", "kubelet", true],
  [1, {}, "m-1", "kube-apiserver", false],
  [1, { virtualIp: "v" }, "m-1", "slipway-haproxy", false],
  [2, { virtualIp: "v" }, "m-1", "kube-apiserver", true],
  [2, { virtualIp: "v" }, "m-2", "etcd", false],
  [3, { address: "a" }, "m-1", "etcd", true],
  [3, {}, "m-1", "kube-apiserver", false],
  [3, {}, "m-2", "kube-apiserver", true],
])(
  "with %i control planes and the endpoint %j, while %s restarts %s the API stays up: %s",
  (count, endpoint, host, unit, staysUp) => {
    const hosts = workers(count).map((name) => ({ name: name.replace("w", "m"), roles: ["control-plane", "etcd"] }));
    const inspections = new Map([["m-1", { state: "seen", facts: { nodes: [] } }]]);
    const plan = { cluster: { hosts, kubernetes: { endpoint } }, inspections, isBootstrapped: true };
    expect(apiDuring(plan, [restart(host, unit, "")]).staysUp).toBe(staysUp);
  },
);

test("a failure is told without the command that the plugin repeats", () => {
  const failed = `Process exited with status 1: running ${JSON.stringify('bash x.sh \\\n "a": b')}:`;
  expect(causeOf({ text: `${failed}\nE0101 no\nslipway: w-1: it gave up` })).toBe("E0101 no\nw-1: it gave up");
  expect(causeOf({ text: failed })).toBe("Process exited with status 1");
});

test("the live picture of 100 hosts fits a terminal of 80 by 24, and shows the slowest first", () => {
  jest.useFakeTimers();
  jest.replaceProperty(process, "env", {});
  let drawn = "";
  const terminal = { isTTY: true, columns: 80, rows: 24, write: (text) => (drawn = text) };
  const changes = workers(100).map((host) => ({
    urn: `urn:pulumi:prod::p::slipway:index:Nodes$command:remote:Command::cluster-${host}-${"node".repeat(host === "w-10" ? 30 : 1)}`,
    ...{ type: "command:remote:Command", op: "update", new: { custom: true, inputs: { create: "x" } } },
  }));
  const progress = new Progress({ plans: [planWith()], changes }, terminal);
  progress.follow({ resourcePreEvent: { metadata: changes[70] } });
  jest.advanceTimersByTime(60_000);
  for (const metadata of changes.slice(0, 50)) progress.follow({ resourcePreEvent: { metadata } });
  progress.follow({ resOutputsEvent: { metadata: changes[0] } });
  jest.advanceTimersByTime(5000);
  const lines = drawn.trimEnd().split("\n");
  progress.stop();
  jest.useRealTimers();
  expect(lines.slice(0, 2)).toEqual(["1:05  50 at work, 49 waiting, 1 done", "  w-71    1:05  setting up the node"]);
  expect(lines.length).toBeLessThan(24);
  expect(Math.max(...lines.map(({ length }) => length))).toBe(79);
});

test("with no terminal, steps that begin together share a line, and none is left untold at the end", () => {
  jest.useFakeTimers();
  const lines = [];
  const progress = new Progress({ plans: [planWith()], changes: [] }, { write: (line) => lines.push(line) });
  const begin = (name) => {
    const urn = `urn:pulumi:prod::p::slipway:index:Nodes$command:remote:Command::cluster-${name}`;
    const next = { custom: true, inputs: { create: "x" } };
    progress.follow({
      resourcePreEvent: { metadata: { urn, type: "command:remote:Command", op: "create", new: next } },
    });
  };
  ["w-2-node", "w-3-runtime", "w-1-node", "w-3-etcd"].forEach(begin);
  jest.advanceTimersByTime(5000);
  begin("w-4-node");
  progress.stop();
  jest.useRealTimers();
  expect(lines).toEqual([
    " 0:00  w-1, w-2: setting up the node\n",
    " 0:00  w-3: setting up containerd; setting up etcd\n",
    " 0:05  w-4: setting up the node\n",
  ]);
});
