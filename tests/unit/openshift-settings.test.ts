import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { loadCluster } from "../../core/config";
import { overlay } from "../../core/config/overlay";
import { SECRET, masked } from "../../core/config/secrets";
import { openshiftRecord, planOpenShift } from "../../core/plan/openshift";
import { CLUSTER_ID, OPENSHIFT, bareFacts, problemsOf, seen } from "../support/stacks";

const folder = mkdtempSync(join(tmpdir(), "slipway-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

const clusterOf = (openshift, more = {}) =>
  loadCluster(
    JSON.parse(JSON.stringify([{ "slipway:openshift": openshift }, more].reduce(overlay, OPENSHIFT))),
    folder,
  );
const withHosts = (hosts) => ({ "slipway:hosts": hosts });
const machine = (number, roles, installDisk = "/dev/disk/by-id/a") => ({
  ...{ address: `10.0.0.${number}`, roles, macAddress: `02:00:00:00:00:${number}`, installDisk },
});
const SINGLE = withHosts({ m2: undefined, m3: undefined });
const BCRYPT = `05$${"a".repeat(53)}`;

function write(name, text) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
  return name;
}

function pair(file, name) {
  const line = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -addext subjectAltName=DNS:${name}`;
  execFileSync("openssl", [...line.split(" "), "-keyout", `${file}.key`, "-out", `${file}.crt`], {
    cwd: folder,
    stdio: "pipe",
  });
  return { cert: `${file}.crt`, key: `${file}.key` };
}

function planOf(cluster, { record, live, os } = {}) {
  const facts = bareFacts(cluster.hosts.find(({ name }) => name === "bastion"));
  const inspections = new Map([["bastion", seen({ ...facts, os: os ?? facts.os })]]);
  return planOpenShift({ cluster, clusterId: CLUSTER_ID, record, live, inspections, now: 0 });
}
const recordOf = (cluster) => openshiftRecord(planOf(cluster), { hostKey: "ssh-ed25519 AAAA" });
const warningsOf = (...given) =>
  planOf(...given)
    .warnings.map(({ where, what }) => `${where}: ${what}`)
    .join("\n");

test.each([
  ["infra nodes", ["infra", "infra"], true],
  [
    "workers that are infra nodes too",
    [
      ["worker", "infra"],
      ["worker", "infra"],
    ],
    true,
  ],
  ["two workers", ["worker", "worker"], false],
])("beside %s, the control planes take workloads only if no other node would", (_, [a, b], wanted) => {
  expect(clusterOf({}, withHosts({ a: machine(31, a), b: machine(32, b) })).openshift.mastersSchedulable).toBe(wanted);
});

test.each([
  [{ identity: { htpasswd: write("plain", "ada:password\n") } }, /htpasswd: its value .* line 1 is no user/],
  [{ identity: { oidc: { issuer: "http://sso", clientId: "a", clientSecret: "b" } } }, /oidc.issuer: .*https/],
  [{ identity: { oidc: { issuer: "https://sso", clientId: "a" } } }, /clientSecret: is missing/],
  [{ ingress: pair("other", "*.example.com") }, /not for \*.apps.prod.example.com/],
  [{ ingress: { ...pair("apps", "*.apps.prod.example.com"), key: "other.key" } }, /not the key of the first/],
  [{ imageRegistry: { nfs: "nas:/a", emptyDir: true } }, /it has 2 kinds of storage/],
  [{ imageRegistry: { nfs: "nas" } }, /SERVER:\/PATH/],
  [{ balancer: { ingress: "10.0.0.5" } }, /balancer.api: is missing/],
  [{ balancer: { api: "10.0.0.11" } }, /10.0.0.11 is m1's/],
  [{ manifests: "absent" }, /no such file or folder/],
  [{ manifests: write("broken.yaml", "a: 1\n b: [") }, /broken.yaml is not YAML: correct its line/],
  [{ manifests: write("nameless.yaml", "apiVersion: v1\nkind: Secret") }, /metadata.name/],
  [{ manifests: write("text.yaml", "hello") }, /metadata.name/],
  [{ manifests: write("wide.yaml", Buffer.from("\uFEFFkind: A", "utf16le")) }, /not UTF-8/],
  [{ manifests: dirname(write("butane/a.bu", "variant: openshift")) }, /a.bu is Butane's input/],
])("%j is refused, with one message", (openshift, message) => {
  expect(problemsOf(() => clusterOf(openshift))).toEqual([expect.stringMatching(message)]);
});

test("an htpasswd file that was saved on Windows gives the lines that the OAuth server reads", () => {
  const htpasswd = write("users", `\uFEFF# ours\r\nada:$2y$${BCRYPT} \r\n\r\nbob:$2b$${BCRYPT}`);
  expect(clusterOf({ identity: { htpasswd } }).openshift.identity.htpasswd).toBe(
    `ada:$2y$${BCRYPT}\nbob:$2y$${BCRYPT}\n`,
  );
});

test("each manifest keeps its text, and slipway check shows none", () => {
  const object = (name) => `apiVersion: v1\nkind: Secret\nmetadata: { name: ${name} }\nday: 2024-01-01\nmode: 0644\n`;
  write("many/b.YML", `\uFEFF${object("b")}---\n# nothing\n---\n${object("c")}`.replaceAll("\n", "\r\n"));
  write("many/a.yaml", object("a"));
  write("many/a.bu", "variant: openshift");
  write("many/README.md", "Ours.");
  const cluster = clusterOf({ manifests: "many" });
  expect(cluster.openshift.manifests).toEqual([object("a"), object("b"), `---\n${object("c")}`]);
  expect(masked(cluster).openshift.manifests).toEqual([SECRET, SECRET, SECRET]);
});

test("secure values pass a check that cannot open them", () => {
  const identity = { htpasswd: SECRET, oidc: { issuer: "https://sso/", clientId: "a", clientSecret: SECRET } };
  expect(problemsOf(() => clusterOf({ identity, ingress: { cert: "apps.crt", key: SECRET } }))).toEqual([]);
});

describe("a single control plane", () => {
  test("must take workloads", () => {
    expect(problemsOf(() => clusterOf({ mastersSchedulable: false }, SINGLE))).toEqual([
      expect.stringContaining("single control plane"),
    ]);
  });

  test("neither gets company nor is replaced", () => {
    const record = recordOf(clusterOf({}, SINGLE));
    expect(problemsOf(() => planOf(clusterOf({}), { record }))).toEqual([expect.stringContaining("installed with m1")]);
    const other = clusterOf({}, overlay(SINGLE, withHosts({ m1: { macAddress: "02:00:00:00:00:99" } })));
    expect(problemsOf(() => planOf(other, { record }))).toEqual([expect.stringContaining("etcd is lost")]);
  });
});

test("a node that was removed while its Proxmox node was offline leaves again once it has registered again", () => {
  const cluster = clusterOf({});
  const record = { ...recordOf(cluster), offlineVms: { gone: { address: "10.0.0.99", vm: { vmId: 199 } } } };
  const name = `gone.${cluster.openshift.name}.${cluster.openshift.baseDomain}`;
  const leavers = (nodes) => planOf(cluster, { record, live: { asking: [], nodes } }).leavers;
  expect(leavers([{ metadata: { name } }])).toEqual([{ name, address: "10.0.0.99", isVm: true }]);
  expect(leavers([])).toEqual([]);
});

describe("version", () => {
  const [OLD, NEW] = ["4.14.0-0.okd-2024-01-26-175629", "4.15.0-0.okd-2024-03-10-010116"];
  const at = (version) => clusterOf({ version, networkType: "OpenShiftSDN" });
  const running = (...history) => ({ asking: [], release: { status: { history } } });
  const [installed, updating, updated] = [
    [OLD, "Completed"],
    [NEW, "Partial"],
    [NEW, "Completed"],
  ].map(([version, state]) => ({ version, state }));
  const record = recordOf(at(OLD));

  test("follows an update, even with a network type that the release would not install", () => {
    const live = running(updated, installed);
    expect(warningsOf(at(OLD), { record, live })).toContain(`the cluster runs ${NEW}`);
    expect(planOf(at(NEW), { record, live })).toMatchObject({ warnings: [], joiners: [], makesIgnition: false });
    expect(problemsOf(() => planOf(at(NEW)))).toEqual([expect.stringContaining("does not install OpenShiftSDN")]);
  });

  test.each([
    [running(updating, installed), "after oc adm upgrade has ended"],
    [undefined, "the API does not say"],
  ])("does not run ahead of the cluster (%#)", (live, message) => {
    expect(problemsOf(() => planOf(at(NEW), { record, live }))).toEqual([expect.stringContaining(message)]);
  });
});

test.each([
  [{ proxy: "http://172.30.0.9:3128" }, "holds the proxy's address"],
  [{ proxy: "http://proxy:3128", noProxy: [".a.example", "10.1.0.0/16", "*.b.example"] }, "does not take *.b.example"],
])(
  "the proxy settings %j, which the installer would refuse, stop an install before it begins",
  (downloads, message) => {
    const cluster = clusterOf({}, { "slipway:downloads": downloads });
    expect(problemsOf(() => planOf(cluster))).toEqual([expect.stringContaining(message)]);
  },
);

test("a disk whose name may change gets a warning, until its machine is installed", () => {
  const cluster = clusterOf({}, withHosts({ w: machine(31, "worker", "/dev/sda") }));
  expect(warningsOf(cluster).match(/.*another disk/g)).toEqual([expect.stringContaining("hosts.w.installDisk")]);
  expect(warningsOf(cluster, { record: recordOf(cluster) })).toBe("");
});

test("a first install says that the registry stays off, and later NTP servers that they come too late", () => {
  expect(warningsOf(clusterOf({}))).toContain("registry stays off");
  const record = recordOf(clusterOf({}));
  expect(warningsOf(clusterOf({ ntpServers: "10.0.0.1" }), { record })).toContain(
    "ntpServers: only an install takes it",
  );
});

test.each([
  ["8.10", []],
  ["8.4", [expect.stringContaining("too old")]],
])("a bastion with Rocky Linux %s is judged right", (version, problems) => {
  const os = { id: "rocky", like: ["rhel", "fedora"], version };
  expect(problemsOf(() => planOf(clusterOf({}), { os }))).toEqual(problems);
});
