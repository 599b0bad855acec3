import { controlPlaneStep } from "../../components/kubernetes/control-plane/render";
import { altered, refuseRandomFields, withSecretFields } from "../../components/applications/modules/secret-values";
import { withRole } from "../../core/config";
import { masked } from "../../core/config/secrets";
import { plainSecretsIn } from "../../core/config/plain-secrets";
import { issuersOf, planCluster } from "../../core/plan";
import { healthOf } from "../../core/plan/health";
import { CLUSTER_ID, clusterOf, liveFacts, problemsOf, recordFor, seen, inspectionsOf } from "../support/stacks";

const was = clusterOf({});
const live = (more) =>
  inspectionsOf(was, (host) => {
    const members = withRole(was, "etcd").map(({ name, address }) => ({
      name,
      address,
      learner: false,
      healthy: true,
    }));
    const nodes = was.hosts.map(({ name }) => ({ name, ready: true, version: "", ours: true }));
    return seen({ ...liveFacts(host), ...(host === was.hosts[0] && { etcdMembers: members, nodes, ...more }) });
  });
const plan = (cluster, more) => planCluster(cluster, CLUSTER_ID, recordFor(was), live(more));
const refusals = (...values) => JSON.stringify(problemsOf(() => plan(...values)));
const withFlags = (extraArgs) => clusterOf({ "slipway:kubernetes": { apiServer: { extraArgs } } });

test.each([
  [{ freeDiskMiB: 0 }, ": /var/lib has 0 MiB free"],
  [{ silentPrograms: ["kube-scheduler"] }, ": its kube-scheduler does not answer"],
  [{ steps: { kubelet: { drift: ["kubelet.service keeps crashing"] } } }, ": kubelet.service keeps crashing"],
  [{ etcdAlarm: "NOSPACE" }, "etcd: it has the alarm NOSPACE"],
])("status is not healthy with %j", (facts, problem) => {
  expect(healthOf(was, live({}), 0).problems).toEqual([]);
  expect(healthOf(was, live(facts), 0).problems).toEqual([expect.stringContaining(problem)]);
});

test("an upgrade does not start without its snapshot, though a repair may", () => {
  const [sick, upgraded] = [
    { etcdMembers: undefined, healthy: false },
    clusterOf({ "slipway:etcd": { version: "3.7.4" } }),
  ];
  expect([refusals(upgraded, {}), refusals(was, sick)]).toEqual(["[]", "[]"]);
  expect(refusals(upgraded, sick)).toContain("no snapshot can be taken first");
});

test("a flag's file must be on the control plane", () => {
  const cluster = withFlags({ "audit-policy-file": "/missing" });
  expect(refusals(cluster, {})).toBe("[]");
  expect(refusals(cluster, { missingFiles: ["/missing"] })).toContain("it has no file /missing");
});

test("earlier issuers stay accepted after the one that signs, and the next run changes nothing", () => {
  const cluster = withFlags({ "service-account-issuer": "https://new" });
  const issuers = issuersOf(cluster, recordFor(was));
  expect(issuers).toEqual(["https://new", "https://kubernetes.default.svc.cluster.local"]);
  expect(issuersOf(cluster, { issuers })).toEqual(issuers);
  const unit = controlPlaneStep(plan(cluster, {}), cluster.hosts[0]).files.find(({ path }) => /apiserver/.test(path));
  expect(unit.content.match(/(?<=--service-account-issuer=)\S+/g)).toEqual(issuers);
});

test("snapshots are daily with no key for them", () => {
  expect(was.etcd.backup).toEqual({ schedule: "daily", keep: 7, directory: "/var/backups/slipway" });
});

test("a package repository needs the key that signs it, however that was saved", () => {
  const key = "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nAAAA\n-----END PGP PUBLIC KEY BLOCK-----\n";
  const read = (packagesKey) => clusterOf({ "slipway:downloads": { packages: "http://repo", packagesKey } });
  expect(JSON.stringify(problemsOf(() => read(undefined)))).toContain("slipway:downloads.packagesKey");
  expect(read(key.replaceAll("\n", " \r\n")).downloads.packagesKey).toBe(key);
  expect(problemsOf(() => read(key.replaceAll("PUBLIC", "PRIVATE")))).toHaveLength(1);
});

describe("a chart", () => {
  const render = ({ login: { password } }, name = "db") => [
    {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name },
      spec: { env: [{ value: "plain" }, { value: btoa(password) }] },
    },
  ];
  const values = { login: { password: "aaaa" } };

  test("that makes a value at random is refused with the field", () => {
    refuseRandomFields(render(values), render(values), "db");
    expect(() => refuseRandomFields(render(values), render(altered(values)), "db")).toThrow(
      /spec.env.1.value of Pod db.*slipway:modules.secretValues.db/,
    );
  });

  test("has as secrets the fields that it makes from secret values, or all if that cannot be told", () => {
    expect(withSecretFields(render(values), render(altered(values)), "db")[0].secretFields).toEqual([
      ["spec", "env", "1", "value"],
    ]);
    expect(withSecretFields(render(values), undefined, "db")[0].secretFields).toEqual([["spec"]]);
    expect(() => withSecretFields(render(values), render(values, "other"), "db")).toThrow("cannot keep a name secret");
  });

  test("takes secret values only as secure ones, and they are never shown", () => {
    const modules = { secretValues: { db: { ...values, users: [{ token: "t" }], enabled: true } } };
    expect(plainSecretsIn({ "slipway:modules": modules }).map(({ text }) => text)).toEqual(["aaaa", "t"]);
    expect(JSON.stringify(masked({ modules }))).not.toMatch(/aaaa|"t"/);
  });
});
