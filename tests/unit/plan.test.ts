import fc from "fast-check";
import { withRole } from "../../core/config";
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
  sightingsOf,
} from "../support/stacks";

const quorum = (voters) => Math.floor(voters / 2) + 1;

/** What inspection would see of a running cluster, when each of its hosts is "up", "down", "stopped" or "blank". */
function observe(was, wanted, stateOf = () => "up", more = {}) {
  const members = withRole(was, "etcd");
  const hasQuorum = members.filter(({ name }) => stateOf(name) === "up").length >= quorum(members.length);
  const list = members.map(({ name, address }) => ({ name, address, learner: false, healthy: stateOf(name) === "up" }));
  return sightingsOf(wanted, (host) => {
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
    return clusterOf({ "slipway:hosts": { m: undefined, w: undefined, ...Object.fromEntries(entries) } });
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
      for (const address of plan.etcd.evict) {
        const { name } = voters.find((voter) => voter.address === address);
        expect(isWanted(name) && holdsData(name)).toBe(false);
        expect(hasQuorum()).toBe(true);
        voters = voters.filter((voter) => voter.name !== name);
        expect(hasQuorum()).toBe(true);
      }
      expect([plan.founded, plan.etcd.seed]).toEqual([true, undefined]);
      // Whatever is wiped or shed has left etcd by then, and a join sets no member's data aside.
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

test.each([
  [undefined, []],
  ["proxmox", [expect.stringMatching(/machines.provider: it is existing, but \S+ was made with proxmox/)]],
])("after a first run that failed, existing hosts whose maker is %s are judged by it", (maker, problems) => {
  const cluster = clusterOf();
  const sightings = sightingsOf(cluster, (host) =>
    seen({ ...bareFacts(host), maker, marker: { format: 1, clusterId: CLUSTER_ID, node: host.name } }),
  );
  expect(problemsOf(() => planCluster(cluster, CLUSTER_ID, undefined, sightings))).toEqual(problems);
});

test("a marker from a newer Slipway is refused", () => {
  const cluster = clusterOf();
  const problems = problemsOf(() =>
    planOf(cluster, cluster, undefined, { marker: { format: 2, clusterId: CLUSTER_ID, node: "x" } }),
  );
  expect(problems[0]).toContain("from a newer Slipway");
});
