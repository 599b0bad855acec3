import fc from "fast-check";
import { nodesOf, withRole } from "../../core/config";
import { orderFor, planCluster } from "../../core/plan";
import {
  AWAY,
  CLUSTER_ID,
  SEEDED,
  bareFacts,
  clusterOf,
  liveFacts,
  problemsOf,
  recordFor,
  seen,
  inspectionsOf,
} from "../support/stacks";

const quorum = (voters) => Math.floor(voters / 2) + 1;

/** What inspection would see of a running cluster, when each of its hosts is "up", "down", "stopped" or "blank". */
function observe(was, wanted, stateOf = () => "up", more = {}) {
  const members = withRole(was, "etcd");
  const hasQuorum = members.filter(({ name }) => stateOf(name) === "up").length >= quorum(members.length);
  const list = members.map(({ name, address }) => ({ name, address, learner: false, healthy: stateOf(name) === "up" }));
  return inspectionsOf(wanted, (host) => {
    const old = was.hosts.find(({ name }) => name === host.name);
    if (old === undefined || stateOf(host.name) === "blank") return seen(bareFacts(host));
    if (stateOf(host.name) === "down") return AWAY;
    const healthy = !old.roles.includes("etcd") || (hasQuorum && stateOf(host.name) === "up");
    return seen({
      ...liveFacts(old),
      healthy,
      etcdMembers: healthy && old.roles.includes("etcd") ? list : undefined,
      ...more,
    });
  });
}

const planOf = (was, wanted, ...rest) => planCluster(wanted, CLUSTER_ID, recordFor(was), observe(was, wanted, ...rest));

test("no accepted plan, for any edit and any hosts down, goes below quorum or wipes a member", () => {
  const roles = fc.subarray(["control-plane", "etcd", "worker"]);
  const state = fc.constantFrom("up", "up", "up", "up", "up", "down", "stopped", "blank");
  const host = fc.record({
    was: roles,
    edit: fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, roles),
    state,
  });
  const layout = (rolesOfEach) => {
    const entries = rolesOfEach.flatMap((given, n) =>
      given.length > 0 ? [[`h${n}`, { address: `10.0.0.${n + 1}`, roles: given }]] : [],
    );
    return clusterOf({
      "slipway:hosts": { m: undefined, w: undefined, ...Object.fromEntries(entries) },
      "slipway:allowRemoval": rolesOfEach.map((_, n) => `h${n}`),
    });
  };
  const tally = { refused: 0, evicting: 0, joining: 0 };

  fc.assert(
    fc.property(fc.noBias(fc.array(host, { minLength: 2, maxLength: 7 })), (hosts) => {
      const [before, after] = [hosts.map((each) => each.was), hosts.map((each) => each.edit ?? each.was)];
      fc.pre([before, after].every((all) => all.flat().includes("control-plane")));
      const [was, wanted] = [layout(before), layout(after)];
      const stateOf = (name) => hosts[Number(name.slice(1))].state;
      let plan;
      if (problemsOf(() => (plan = planOf(was, wanted, stateOf))).length > 0) return void tally.refused++;
      tally.evicting += Math.sign(plan.etcd.evict.length);
      tally.joining += Math.sign(plan.etcd.join.length);

      let voters = withRole(was, "etcd");
      const hasQuorum = () => voters.filter(({ name }) => stateOf(name) === "up").length >= quorum(voters.length);
      const isWanted = (name) => withRole(wanted, "etcd").some((each) => each.name === name);
      const holdsData = (name) => withRole(was, "etcd").some((each) => each.name === name) && stateOf(name) !== "blank";
      for (const address of [...plan.etcd.evict, ...plan.etcd.evictLast]) {
        const { name } = voters.find((voter) => voter.address === address);
        expect(isWanted(name) && holdsData(name)).toBe(false);
        const servesApiServer =
          stateOf(name) === "up" && withRole(wanted, "control-plane").some((each) => each.name === name);
        expect(plan.etcd.evictLast.includes(address)).toBe(servesApiServer);
        expect(hasQuorum()).toBe(true);
        voters = voters.filter((voter) => voter.name !== name);
        expect(hasQuorum()).toBe(true);
      }
      expect([plan.isBootstrapped, plan.etcd.seed]).toEqual([true, undefined]);
      // Whatever is wiped or loses a role has left etcd by then, and a join sets no member's data aside.
      expect(voters.filter(({ name }) => !isWanted(name))).toEqual([]);
      expect(plan.etcd.join.filter(holdsData)).toEqual([]);
      expect(voters.filter(({ name }) => holdsData(name)).length).toBeGreaterThanOrEqual(quorum(voters.length));
      const ending = new Set([...voters.map(({ name }) => name), ...plan.etcd.join]);
      expect([...ending].sort()).toEqual(withRole(wanted, "etcd").map(({ name }) => name));
      for (const wave of orderFor(plan, withRole(wanted, "etcd"), "etcd").waves) expect(wave).toHaveLength(1);
    }),
    { ...SEEDED, numRuns: 1500 },
  );
  for (const count of Object.values(tally)) expect(count).toBeGreaterThan(50);
});

describe("an upgrade", () => {
  const on = (kubernetes, etcd = "3.6.17", containerd = "2.2.10", more = {}) =>
    clusterOf(
      {
        "slipway:kubernetes": { version: kubernetes },
        "slipway:etcd": { version: etcd },
        "slipway:containerd": { version: containerd },
      },
      more,
    );

  test.each([
    [on("1.34.3"), on("1.34.2"), "cannot be downgraded"],
    [on("1.33.4"), on("1.35.0"), "Upgrade to 1.34 first"],
    [on("1.34.3"), on("1.34.3", "3.6.5"), "cannot be downgraded"],
    [on("1.34.3", "3.6.5"), on("1.34.3", "3.7.1"), "Upgrade to 3.6.11"],
    [on("1.34.3"), on("1.34.3", "3.6.17", "2.1.0"), "cannot be downgraded"],
    [
      on("1.33.4"),
      on("1.34.3", "3.6.17", "2.2.10", { "slipway:hosts": { m: { count: 5 } } }),
      "in the run that adds m-4, m-5",
    ],
    [on("1.33.4"), on("1.34.3", "3.6.17", "2.2.10", { "slipway:pki": { generation: 2 } }), "also holds an upgrade"],
  ])("is refused (%#)", (was, wanted, message) => {
    expect(problemsOf(() => planOf(was, wanted))).toEqual([expect.stringContaining(message)]);
  });

  test("drains for a new containerd, but not for a new etcd, and leaves out a worker that is away", () => {
    const installed = { installed: { kubernetes: "1.34.3", containerd: "2.2.10" } };
    const stateOf = (name) => (name === "w-2" ? "down" : "up");
    const nodesFor = (wanted) => planOf(on("1.34.3"), wanted, stateOf, installed).upgrade.nodes;
    expect(nodesFor(on("1.34.3", "3.7.1"))).toEqual([]);
    expect(nodesFor(on("1.34.3", "3.6.17", "2.3.4"))).toEqual(["m-1", "m-2", "m-3", "w-1"]);
  });

  test.each([
    ["20%", [2, 2, 2, 2, 2, 1]],
    [4, [4, 4, 3]],
  ])(
    "with maxUnavailable %s takes control planes singly, the unhealthy first, and then workers in batches",
    (maxUnavailable, batches) => {
      const cluster = clusterOf({ "slipway:hosts": { w: { count: 11 } }, "slipway:upgrade": { maxUnavailable } });
      const { waves } = orderFor(
        planOf(cluster, cluster, (name) => (name === "m-3" ? "stopped" : "up")),
        cluster.hosts,
        "kubelet",
      );
      expect(waves.slice(0, 3).map((wave) => wave.map(({ name }) => name))).toEqual([["m-3"], ["m-1"], ["m-2"]]);
      expect(waves.slice(3).map((wave) => wave.length)).toEqual(batches);
    },
  );
});

test("a rotation that was cut off goes on where it is safe to, and cannot be taken back", () => {
  const [first, second] = [1, 2].map((generation) => clusterOf({ "slipway:pki": { generation } }));
  const marked = (switched) => ({ rotation: { generation: 2, switched } });
  expect(planOf(first, second, undefined, marked(false)).rotation).toEqual({ switched: false });
  expect(planOf(first, second, undefined, marked(true)).rotation).toEqual({ switched: true });
  expect(problemsOf(() => planOf(first, first, undefined, marked(false)))).toEqual([expect.stringContaining("Use 2")]);
  expect(problemsOf(() => planOf(first, second, (name) => (name === "w-1" ? "down" : "up")))).toEqual([
    expect.stringContaining("w-1 is new, away"),
  ]);
});

test("the last running control plane cannot go in the run that adds its successor", () => {
  const around = (hosts) => clusterOf({ "slipway:hosts": { m: { roles: ["etcd"] }, ...hosts } });
  const was = around({ old: { address: "10.0.0.5", roles: ["control-plane"] } });
  const wanted = around({ next: { address: "10.0.0.6", roles: ["control-plane"] } });
  expect(problemsOf(() => planOf(was, wanted))).toEqual([expect.stringContaining("remove old, and so the last")]);
  expect(problemsOf(() => planOf(was, wanted, undefined, { reachesApi: false }))).toEqual([]);
});

describe("a control plane that stays while the only healthy one goes", () => {
  const around = (c) => clusterOf({ "slipway:hosts": { m: { roles: ["etcd"] }, c } });
  const group = { address: "10.0.0.5", count: 2, roles: ["control-plane"] };
  const [was, wanted] = [around(group), around({ ...group, skip: [2] })];
  const problemsWith = (cluster, factsOfFirst, more) => {
    const inspections = observe(was, cluster, undefined, more);
    inspections.set("c-1", seen({ ...inspections.get("c-1").facts, ...factsOfFirst }));
    return problemsOf(() => planCluster(cluster, CLUSTER_ID, recordFor(was), inspections));
  };

  test.each([
    ["is broken", { healthy: false }],
    ["was reinstalled", bareFacts(was.hosts[0])],
  ])("is no reason to allow that if it %s", (_, facts) => {
    expect(problemsWith(wanted, facts)).toEqual([
      "slipway:hosts: this would remove c-2, and so the last running control plane. Repair c-1 in one run, and remove c-2 in the next.",
    ]);
  });

  test("may be repaired, may take over once it serves, and may be left alone if all are dead", () => {
    expect(problemsWith(was, { healthy: false })).toEqual([]);
    expect(problemsWith(wanted, {})).toEqual([]);
    expect(problemsWith(wanted, { healthy: false, nodes: [] })).toEqual([]);
    expect(problemsWith(wanted, { healthy: false }, { reachesApi: false })).toEqual([]);
  });
});

describe("removing workers", () => {
  const withWorkers = (count, more = {}) => clusterOf({ "slipway:hosts": { w: { count } } }, more);
  const planFor = (was, wanted, isReady = () => true) => {
    const nodes = nodesOf(was).map(({ name }) => ({ name, ready: isReady(name), version: "v1.34.3", ours: true }));
    return planOf(was, wanted, undefined, { nodes });
  };

  test("more than half of the healthy ones are refused, with the line that confirms it", () => {
    expect(problemsOf(() => planFor(withWorkers(11), withWorkers(5)))).toEqual([
      "slipway:hosts: this would remove w-6, w-7, w-8, w-9, w-10, w-11, and so 6 of the 11 healthy workers. " +
        "Put back what was not meant to go, or confirm it with slipway:allowRemoval: [w-6, w-7, w-8, w-9, w-10, w-11].",
    ]);
  });

  test("one that was removed while its Proxmox node was offline, and has registered again, goes without a second confirmation", () => {
    const cluster = withWorkers(1, { "slipway:protect": true });
    const record = { ...recordFor(cluster), offlineVms: { gone: { address: "10.0.0.99", vm: { vmId: 199 } } } };
    const leaving = (...names) => {
      const nodes = names.map((name) => ({ name, ready: true, version: "v1.34.3", ours: false }));
      return planCluster(cluster, CLUSTER_ID, record, observe(cluster, cluster, undefined, { nodes })).departures.nodes;
    };
    expect(leaving("gone", "constructor")).toEqual(["gone"]);
    expect(leaving()).toEqual([]);
  });

  test("all count as healthy while no API server answers", () => {
    expect(problemsOf(() => planOf(withWorkers(3), withWorkers(1))).join()).toContain("2 of the 3 healthy workers");
  });

  test("protect guards a host that is no node, and one that stops being a node", () => {
    const protect = { "slipway:protect": true };
    const apart = (count, roles) => ({
      m: { roles: ["control-plane"] },
      w: { roles },
      e: { address: "10.0.0.31", count, roles: "etcd" },
    });
    const was = clusterOf({ "slipway:hosts": apart(3, "worker") }, protect);
    expect(problemsOf(() => planFor(was, clusterOf({ "slipway:hosts": apart(2, "worker") }, protect)))).toEqual([
      expect.stringContaining("remove e-3, and slipway:protect is true"),
    ]);
    expect(problemsOf(() => planFor(was, clusterOf({ "slipway:hosts": apart(3, "etcd") }, protect)))).toEqual([
      expect.stringContaining("remove w-1, w-2, and slipway:protect is true"),
    ]);
  });

  test("a confirmation for a host that stays gets a warning", () => {
    const { warnings } = planFor(withWorkers(3), withWorkers(2, { "slipway:allowRemoval": ["W-2", "w-3", "w-9"] }));
    expect(warnings.map(({ what }) => what)).toEqual(["it names w-2, which this run does not remove"]);
  });

  test("any edit is refused just when it is large or protected, and then passes with the line that it is given", () => {
    const workers = fc.array(fc.record({ ready: fc.boolean(), goes: fc.boolean() }), { minLength: 1, maxLength: 8 });
    const property = fc.property(workers, fc.boolean(), (each, protect) => {
      const skip = each.flatMap(({ goes }, index) => (goes ? index + 1 : []));
      const edit = { "slipway:hosts": { w: { skip } }, "slipway:protect": protect };
      const problemsWith = (confirmed) =>
        problemsOf(() =>
          planFor(
            withWorkers(each.length),
            withWorkers(each.length, { ...edit, "slipway:allowRemoval": confirmed }),
            (name) => name.startsWith("m") || each[Number(name.slice(2)) - 1].ready,
          ),
        );
      const [going, staying] = [true, false].map(
        (way) => each.filter(({ ready, goes }) => ready && goes === way).length,
      );
      const problems = problemsWith([]);
      expect(problems).toHaveLength(Number(going > staying || (protect && skip.length > 0)));
      if (problems.length === 0) return;
      const confirmed = /allowRemoval: \[(.*)\]/.exec(problems[0])[1].split(", ");
      expect(problemsWith(confirmed)).toEqual([]);
      expect(problemsWith(confirmed.slice(1))).toEqual(problems);
    });
    fc.assert(property, { ...SEEDED, numRuns: 60 });
  });
});

test.each([
  [undefined, []],
  ["proxmox", [expect.stringMatching(/machines.provider: it is existing, but \S+ was made with proxmox/)]],
])(
  "after a first run that failed, existing hosts whose provider was %s are judged by it",
  (machineProvider, problems) => {
    const cluster = clusterOf();
    const inspections = inspectionsOf(cluster, (host) =>
      seen({ ...bareFacts(host), machineProvider, ownerFile: { format: 1, clusterId: CLUSTER_ID, node: host.name } }),
    );
    expect(problemsOf(() => planCluster(cluster, CLUSTER_ID, undefined, inspections))).toEqual(problems);
  },
);

test("an owner file from a newer Slipway is refused", () => {
  const cluster = clusterOf();
  const problems = problemsOf(() =>
    planOf(cluster, cluster, undefined, { ownerFile: { format: 2, clusterId: CLUSTER_ID, node: "x" } }),
  );
  expect(problems[0]).toContain("from a newer Slipway");
});
