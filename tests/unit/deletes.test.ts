import { spawn } from "node:child_process";
import { once } from "node:events";
import fc from "fast-check";
import { etcdCalls } from "../../components/operations/calls";
import { ancestry, fromProc, fromPs } from "../../core/steps/processes";
import { withRole } from "../../core/config";
import { planCluster } from "../../core/plan";
import { decideDelete, isPulumiCli, operationOf } from "../../core/plan/deletes";
import {
  CLUSTER_ID as clusterId,
  SEEDED,
  clusterOf,
  liveFacts,
  recordFor,
  seen,
  inspectionsOf,
} from "../support/stacks";

describe("Pulumi's command line", () => {
  test.each([
    ["destroy", "destroy"],
    ["--non-interactive dn -yf -sprod-test", "destroy"],
    ["down --stack up -m update", "destroy"],
    ["destroy --run-program --continue-on-error --target-dependents", "destroy"],
    ["destroy --exclude-protected=false", "destroy"],
    ["destroy --target urn", "partial destroy"],
    ["destroy --target=urn", "partial destroy"],
    ["destroy -yt urn", "partial destroy"],
    ["destroy -turn", "partial destroy"],
    ["destroy -sprods -t urn", "partial destroy"],
    ["destroy -sdevs -x urn", "partial destroy"],
    ["destroy --exclude urn", "partial destroy"],
    ["destroy --exclude-protected", "partial destroy"],
    ["up --target urn", "update"],
    ["-s down up", "update"],
    ["-ys down update", "update"],
    ["--cwd destroy watch", "update"],
    ["up --message do not destroy", "update"],
    ["refresh", undefined],
  ])("%s is read as: %s", (line, operation) => {
    expect(operationOf(["pulumi", ...line.split(" ")], {})).toBe(operation);
  });

  test("takes flags from the environment too", () => {
    expect(operationOf(["pulumi", "destroy"], { PULUMI_OPTION_TARGET: "urn" })).toBe("partial destroy");
    expect(operationOf(["pulumi", "destroy"], { PULUMI_OPTION_EXCLUDE_PROTECTED: "false" })).toBe("destroy");
  });

  test("is told from those of its plugins", () => {
    const own = ["pulumi", "/home/a b/.pulumi/bin/pulumi", "/nix/store/x/bin/.pulumi-wrapped", "pulumi-3.200"];
    const others = ["/bin/pulumi-resource-command", "pulumi-language-nodejs", "/home/pulumi/node", "sh", ""];
    expect([...own, ...others].filter((program) => isPulumiCli([program]))).toEqual(own);
  });
});

describe("a delete", () => {
  const declared = [{ clusterId, hosts: [{ name: "m1", address: "10.0.0.1" }] }];
  const whatOf = (subject, run) => {
    const decision = decideDelete(subject, { declared, ...run });
    return decision.what ?? decision;
  };

  test.each([
    [{ clusterId, host: "m1" }, "stays"],
    [{ clusterId, host: "w1" }, "removed"],
    [{ clusterId }, "stays"],
    [{ address: "10.0.0.1" }, "stays"],
    [{ address: "10.0.0.2" }, "removed"],
    [{ clusterId: "other", host: "w1" }, "the program no longer declares it, so this run would delete it"],
  ])("of %j in an update gives: %s", (subject, outcome) => {
    expect(whatOf(subject, { operation: "update" })).toBe(outcome);
    expect(whatOf(subject, { operation: "destroy" })).toBe("destroyed");
    expect(whatOf(subject, { operation: "partial destroy" })).toMatch(/only a part/);
  });

  test("with no evidence is refused, unless that very cluster is confirmed", () => {
    const subject = { clusterId, host: "m1" };
    for (const operation of ["update", "partial destroy", undefined]) {
      expect(decideDelete(subject, { operation, declared: [], confirmed: "other" }).fix).toContain(
        `SLIPWAY_DESTROY=${clusterId}`,
      );
      expect(whatOf(subject, { operation, declared: [], confirmed: clusterId })).toBe("destroyed");
    }
    expect(whatOf({ address: "10.0.0.1" }, { operation: "update", declared: [], confirmed: "" })).toMatch(/no longer/);
  });

  test("never acts in an update on a host that the program declares", () => {
    const ids = fc.constantFrom("a", "b");
    const host = fc.constantFrom("m1", "m2", "w1").map((name) => ({ name, address: name }));
    const clusters = fc.array(fc.record({ clusterId: ids, hosts: fc.array(host) }));
    const property = fc.property(clusters, fc.option(ids, { nil: undefined }), (declared, confirmed) => {
      for (const { clusterId, hosts } of declared) {
        for (const subject of hosts.flatMap(({ name, address }) => [{ clusterId, host: name }, { address }])) {
          expect(decideDelete(subject, { operation: "update", declared, confirmed })).toBe("stays");
        }
      }
    });
    fc.assert(property, SEEDED);
  });
});

test.each([fromPs, ...(process.platform === "linux" ? [fromProc] : [])])("%p reads a process", async (read) => {
  const child = spawn("sleep", ["60", "1"]);
  try {
    await once(child, "spawn");
    expect(read(child.pid)).toEqual({ id: read(child.pid).id, parent: process.pid, words: ["sleep", "60", "1"] });
    expect(read(child.pid).id).toMatch(new RegExp(`^${child.pid} .*\\d`));
    expect(ancestry(read)[1].id).toBe(read(process.ppid).id);
  } finally {
    child.kill();
  }
});

test.each([1, 2, 3])("before member %i leaves, the snapshot is taken on one that stays", (leaver) => {
  const [was, wanted] = [clusterOf(), clusterOf({ "slipway:hosts": { m: { skip: [leaver] } } })];
  const members = withRole(was, "etcd").map(({ name, address }) => ({ name, address, learner: false, healthy: true }));
  const inspections = inspectionsOf(wanted, (host) =>
    seen({ ...liveFacts(host), etcdMembers: host.roles.includes("etcd") ? members : undefined }),
  );
  const [first] = etcdCalls(planCluster(wanted, clusterId, recordFor(was), inspections)).flat(2);
  expect(first).toMatchObject({ script: "save", host: leaver === 1 ? "m-2" : "m-1" });
});
