import { createHmac, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { parse, parseAllDocuments } from "yaml";
import { redactor } from "../../cli/redact";
import { addonStep } from "../../components/kubernetes/addons/render";
import { controlPlaneStep } from "../../components/kubernetes/control-plane/render";
import { endpointStep } from "../../components/kubernetes/endpoint/render";
import { memberStep } from "../../components/kubernetes/etcd/render";
import { hostSettingActions } from "../../components/kubernetes/host-settings/actions";
import { givenFiles } from "../../components/kubernetes/host-settings/given-files";
import { hostStep, toldOf } from "../../components/kubernetes/host-settings/render";
import { kubeletStep } from "../../components/kubernetes/kubelets/render";
import { flannelStep } from "../../components/kubernetes/network/flannel/render";
import { runtimeStep } from "../../components/kubernetes/runtime/render";
import { kubeProxyStep } from "../../components/kubernetes/services/kube-proxy";
import { checkStackFile, configWarnings, loadCluster, masked } from "../../core/config";
import { access, accountOf } from "../../core/config/addons/access";
import { OWN_PATHS } from "../../core/config/host-setting-rules";
import { planCluster } from "../../core/plan";
import { blockedPorts, probesOf } from "../../core/plan/probes";
import { macKeyOf, openSnapshot } from "../../core/supply/stored-backups";
import { ROOT, needing, shared } from "../support/needs";
import { Project, attempt, succeed } from "../support/project";
import {
  BASE,
  CLUSTER_ID,
  SEEDED,
  bareFacts,
  checkText,
  clusterOf,
  inspectionsOf,
  liveFacts,
  problemsOf,
  recordFor,
  seen,
} from "../support/stacks";

const project = new Project();
afterAll(() => project.remove());

const ofHost = (own) => ({ "slipway:host": own });
const ofKubernetes = (own) => ({ "slipway:kubernetes": own });
const ofApiServer = (apiServer) => ofKubernetes({ apiServer });
const OIDC = { issuer: "https://login.example.com/", clientId: "cluster" };
const STORE = { endpoint: "https://s3.example.com", bucket: "backups", accessKeyId: "id", secretAccessKey: "a-secret" };

function planOf(...layers) {
  const cluster = clusterOf(...layers);
  return planCluster(
    cluster,
    CLUSTER_ID,
    undefined,
    inspectionsOf(cluster, (host) => seen(bareFacts(host))),
  );
}
const fileOf = ({ files }, end) => files.find(({ path }) => path.endsWith(end)).content;

describe("the stack file", () => {
  test.each(
    [
      [ofHost({ files: { path: "/etc/a" } }), /host.files\[0\]: it has neither text nor source/],
      [ofHost({ files: { text: "a" } }), /host.files\[0\]: it has no path/],
      [ofHost({ files: { path: "/etc/a", source: "no-such-file" } }), /files\[0\].source: .*There is no such file/],
      [ofHost({ files: { path: "/etc/a", text: "a", mode: "rw" } }), /mode: .*three octal digits/],
      [ofHost({ files: { path: "/etc/a", text: "a".repeat(300_000) } }), /at most 256 KiB/],
      [ofHost({ files: [1, 2].map(() => ({ path: "/etc/a", text: "a" })) }), /files\[1\]: \/etc\/a is listed twice/],
      [
        ofHost({ files: { path: "/etc/kubernetes//pki/../admin.conf", text: "a" } }),
        /Slipway writes \/etc\/kubernetes\/admin.conf itself/,
      ],
      [ofHost({ packages: "--purge" }), /packages\[0\].*a package's name/],
      [ofHost({ sysctls: { "../etc/passwd": 1 } }), /this name cannot be used/],
      [ofHost({ sysctls: { "net.ipv4.ip_forward": 0 } }), /ip_forward: it is 0, but Slipway sets at least 1/],
      [{ "slipway:etcd": { extraArgs: { "--data_dir": "/a" } } }, /etcd.extraArgs.data-dir: .*dataDir/],
      [{ "slipway:etcd": { extraArgs: { "force-new-cluster": true } } }, /Use slipway restore/],
      [
        { "slipway:hosts": { w: { kubelet: { extraArgs: { "node-labels": "a=b" } } } } },
        /node-labels: .*hosts.NAME.labels/,
      ],
      [{ "slipway:containerd": { config: { root: "/a" } } }, /containerd.config.root/],
      [
        { "slipway:containerd": { config: { plugins: { "io.containerd.grpc.v1.cri": { sandbox_image: "a" } } } } },
        /version 3/,
      ],
      [
        ofKubernetes({ kubeProxy: { config: { conntrak: { min: 1 } } } }),
        /no kube-proxy field "conntrak". Write conntrack/,
      ],
      [ofKubernetes({ kubeProxy: { config: { mode: "ipvs" } } }), /Use slipway:kubernetes.kubeProxy.mode/],
      [
        ofKubernetes({ featureGates: { ContextualLoging: true } }),
        /featureGates.ContextualLoging: .*Write ContextualLogging/,
      ],
      [ofKubernetes({ flannel: { mtu: 1400, backend: "host-gw" } }), /flannel.mtu: it is set, but host-gw/],
      [ofKubernetes({ dns: { zones: { "svc.cluster.local": "10.0.0.1" } } }), /within the cluster's own/],
      [ofApiServer({ extraArgs: { "request-timeout": ["1m", "2m"] } }), /would keep only its last value/],
      [ofApiServer({ audit: { policy: { rules: [{ level: "All" }] } } }), /audit.policy: .*At rules.0.level/],
      [ofApiServer({ admissionConfig: { plugins: { EventRateLimits: { a: 1 } } } }), /Write EventRateLimit,/],
      [ofApiServer({ oidc: { issuer: OIDC.issuer } }), /oidc.clientId: is missing/],
      [ofApiServer({ oidc: { ...OIDC, issuer: "http://login.example.com" } }), /oidc.issuer: .*https/],
      [
        ofApiServer({ oidc: OIDC, extraArgs: { "oidc-client-id": "a" } }),
        /oidc-client-id: it is set, and so is .*oidc/,
      ],
      [{ "slipway:access": { users: { auditor: "veiw" } } }, /Write view, if you meant that/],
      [{ "slipway:access": { groups: { "system:unauthenticated": "view" } } }, /this name cannot be used/],
      [
        { "slipway:access": { users: { auditor: { role: "edit", namespaces: [] } } } },
        /its list of namespaces is empty/,
      ],
      [{ "slipway:access": { users: { auditor: { role: "edit", namespace: "shop" } } } }, /Write namespaces/],
      [
        { "slipway:etcd": { backup: { s3: { ...STORE, secretAccessKey: undefined } } } },
        /s3.secretAccessKey: is missing/,
      ],
      [{ "slipway:etcd": { backup: { s3: { ...STORE, bucket: "s3://backups" } } } }, /with no s3:\/\//],
    ].map(([layer, message]) => [message, layer]),
  )("is refused with %s", (message, layer) => {
    expect(problemsOf(() => clusterOf(layer)).join("\n")).toMatch(message);
  });

  test("a grant whose namespaces are blank is refused, and not taken for the whole cluster", () => {
    for (const namespaces of ["", null])
      expect(
        problemsOf(() => clusterOf({ "slipway:access": { users: { auditor: { role: "admin", namespaces } } } })).join(),
      ).toContain("list of namespaces is empty");
  });

  test("a group without the issuer's prefix gets a warning", () => {
    const cluster = clusterOf(ofApiServer({ oidc: OIDC }), {
      "slipway:access": { groups: { shop: "view", "oidc:ops": "Admin" } },
    });
    expect(configWarnings(cluster).map(({ fix }) => fix)).toEqual(["Write oidc:shop"]);
  });

  test("a file gives the same text however it was saved, and a host's wins", () => {
    project.write("clean", "a é\nb\n");
    project.write("windows", "\uFEFFa é\r\nb\r\n");
    project.write("wide", Buffer.from("\uFEFFa", "utf16le"));
    const load = (source) =>
      loadCluster(
        {
          ...BASE,
          ...ofHost({ files: { path: "/etc/a", text: "shared" } }),
          "slipway:hosts": { m: { ...BASE["slipway:hosts"].m, files: { path: "/etc/a/", source, mode: " 0644" } } },
        },
        project.folder,
      ).hosts[0].settings.files;
    expect(load("windows")).toEqual([{ path: "/etc/a", text: "a é\nb\n", mode: "644", restart: [] }]);
    expect(load("clean")).toEqual(load("windows"));
    expect(problemsOf(() => load("wide")).join()).toContain("saved as UTF-8");
  });

  test("a file's text may be secure, and it and the store's key are masked", () => {
    const text = `config:\n  slipway:hosts: { m: { address: 10.0.0.1, roles: master, files: [{ path: /etc/a, text: { secure: x } }] } }\n  slipway:kubernetes: { version: "1.34.3" }\n`;
    expect(checkText(text).hosts[0].settings.files).toHaveLength(1);
    const cluster = clusterOf(ofHost({ files: { path: "/etc/a", text: "hidden" } }), {
      "slipway:etcd": { backup: { s3: STORE } },
    });
    expect(JSON.stringify(masked(cluster))).not.toMatch(/hidden|a-secret/);
  });
});

needing("../shared")("the case etcd-flags", () => {
  test("gives etcd its quota", () => {
    const cluster = checkStackFile(shared("faults/cases/etcd-flags/Pulumi.prod.yaml"));
    const plan = planCluster(
      cluster,
      CLUSTER_ID,
      undefined,
      inspectionsOf(cluster, (host) => seen(bareFacts(host))),
    );
    expect(fileOf(memberStep(plan, cluster.hosts[0]), "etcd.service")).toContain("--quota-backend-bytes=8589934592");
  });
});

describe("what hosts are given", () => {
  test.each(["binary", "kubeadm"])("under %s no file of Slipway's own can be one of the user's", (method) => {
    const plan = planOf(
      ofKubernetes({ method, endpoint: { virtualIp: "10.0.0.9" }, kubeProxy: { config: { portRange: "1-2" } } }),
      ofApiServer({
        oidc: OIDC,
        admissionConfig: { podSecurity: { enforce: "baseline" } },
        extraArgs: { "service-account-issuer": ["a", "b"] },
      }),
      ofHost({ sysctls: { "net.a": 1 }, modules: "a" }),
    );
    const [host] = plan.cluster.hosts;
    const steps = [
      ...[controlPlaneStep, memberStep, runtimeStep, flannelStep, hostStep].map((step) => step(plan, host)),
      ...[kubeletStep, kubeProxyStep, endpointStep].map((step) => step(plan.cluster, host)),
    ];
    expect(steps.flatMap(({ files }) => files.map(({ path }) => path)).filter((path) => !OWN_PATHS.test(path))).toEqual(
      [],
    );
  });

  test("a file goes with the step of each program that reads it, and otherwise with the host's", () => {
    const files = [
      { path: "/flagged", text: "a" },
      { path: "/both", text: "a", restart: ["kubelet.service", "multipathd"] },
      { path: "/plain", text: "a" },
    ];
    const { cluster } = planOf(ofHost({ files }), ofApiServer({ extraArgs: { "token-auth-file": "/flagged" } }));
    const paths = (index, step) => givenFiles(cluster, cluster.hosts[index], step).map(({ path }) => path);
    expect(["control-plane", "kubelet", "host"].map((step) => paths(0, step))).toEqual([
      ["/flagged"],
      ["/both"],
      ["/both", "/plain"],
    ]);
    expect(paths(3, "host")).toEqual(["/both", "/flagged", "/plain"]);
  });

  test("under kubeadm a repeated flag keeps its order, and each of its files is mounted", () => {
    const extraArgs = { "service-account-key-file": ["/z/sa.pub", "/a/$old.pub"] };
    const plan = planOf(ofKubernetes({ method: "kubeadm", exposeMetrics: true }), ofApiServer({ extraArgs }));
    const step = controlPlaneStep(plan, plan.cluster.hosts[0]);
    const { apiServer, scheduler } = parseAllDocuments(fileOf(step, "kubeadm.yaml"))[1].toJS();
    expect(apiServer.extraArgs).toContainEqual({ name: "service-account-key-file", value: "/z/sa.pub" });
    expect(JSON.parse(fileOf(step, "repeated+json.json")).map(({ value }) => value)).toEqual([
      "--service-account-key-file=/a/$$old.pub",
    ]);
    expect(apiServer.extraVolumes.map(({ hostPath }) => hostPath)).toEqual(
      expect.arrayContaining(extraArgs["service-account-key-file"]),
    );
    expect(scheduler.extraVolumes.map(({ hostPath }) => hostPath)).toContain("/etc/kubernetes/pki/apiserver.key");
  });

  test("a shared gate reaches each program that has it, and its own wins", () => {
    const lacked = "ControllerManagerReleaseLeaderElectionLockOnExit";
    const plan = planOf(
      ofKubernetes({ version: "1.37.2", featureGates: { [lacked]: "yes", ContextualLogging: false } }),
      ofApiServer({ extraArgs: { "feature-gates": "kube:ContextualLogging=true" } }),
    );
    const [step, gates] = [controlPlaneStep(plan, plan.cluster.hosts[0]), /--feature-gates=(\S+)/];
    expect(gates.exec(fileOf(step, "kube-scheduler.service"))[1]).toBe("ContextualLogging=false");
    expect(gates.exec(fileOf(step, "kube-apiserver.service"))[1]).toMatch(
      /^ContextualLogging=false,.*,ContextualLogging=true$/,
    );
    expect(
      parse(fileOf(kubeletStep(plan.cluster, plan.cluster.hosts[0]), "config.yaml")).featureGates.ContextualLogging,
    ).toBe(false);
  });

  test("any text stays text in containerd's configuration", () => {
    const { cluster, ...plan } = planOf({ "slipway:containerd": { runtimes: { own: {} } } });
    fc.assert(
      fc.property(fc.string({ unit: "grapheme" }), (text) => {
        const containerd = { ...cluster.containerd, config: { debug: { format: text } } };
        const step = runtimeStep({ ...plan, cluster: { ...cluster, containerd } }, cluster.hosts[0]);
        expect(parseToml(fileOf(step, "config.toml")).debug.format).toBe(text);
      }),
      SEEDED,
    );
  });

  test("each role is bound once in each place, and no two users share an account", () => {
    const plan = planOf({
      "slipway:access": {
        users: { auditor: ["view", { role: "edit", namespaces: ["a", "b"] }] },
        groups: { ops: "view" },
      },
    });
    const objects = parseAllDocuments(fileOf(addonStep(plan, { addon: access, version: "" }), "access.yaml")).map(
      (each) => each.toJS(),
    );
    const bound = objects
      .filter(({ roleRef }) => roleRef)
      .map(
        ({ metadata, roleRef, subjects }) =>
          `${roleRef.name} ${metadata.namespace} ${subjects.map(({ kind }) => kind)}`,
      );
    expect(bound).toEqual([
      "view undefined User,ServiceAccount,Group",
      "edit a User,ServiceAccount",
      "edit b User,ServiceAccount",
    ]);
    fc.assert(
      fc.property(fc.uniqueArray(fc.string({ minLength: 1, unit: fc.constantFrom(..."aA-.@ é") })), (users) => {
        const names = users.map((user) => accountOf(user).name);
        expect(new Set(names).size).toBe(users.length);
        for (const name of names) expect(name).toMatch(/^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-f\d]{8})?$/);
      }),
      SEEDED,
    );
  });
});

describe("the plan and the status", () => {
  test("a host's settings are told as they change, with what restarts", () => {
    const before = planOf(
      ofHost({
        sysctls: { "net.a": 1, "net.b": 1 },
        packages: "jq",
        files: { path: "/a", text: "a", restart: "cron" },
      }),
    );
    const { cluster } = planOf(
      ofHost({ sysctls: { "net.a": 2, "net.b": 1 }, modules: "dm-crypt", ntpServers: "10.0.0.1" }),
    );
    const inspections = inspectionsOf(cluster, (host) =>
      seen({ ...liveFacts(host), settings: toldOf(before, before.cluster.hosts[0]) }),
    );
    expect(
      hostSettingActions({ cluster, inspections }, cluster.hosts[0]).map(({ action, unit, reason }) => [
        action,
        unit,
        reason,
      ]),
    ).toEqual([
      ["set", undefined, "module dm_crypt is added; sysctl net.a 1 -> 2; package jq goes"],
      ["restart", "chrony", "ntpServers (not set) -> 10.0.0.1"],
      ["restart", "cron", "/a goes"],
    ]);
  });

  test("a full etcd stops every run but one that raises its quota", () => {
    const files = { "/etc/systemd/system/etcd.service": { text: "ExecStart=etcd \\\n  --quota-backend-bytes=1000\n" } };
    const refusal = (quota) => {
      const cluster = clusterOf({ "slipway:etcd": { extraArgs: { "quota-backend-bytes": quota } } });
      const inspections = inspectionsOf(cluster, (host) => seen({ ...liveFacts(host), etcdAlarm: "NOSPACE", files }));
      return problemsOf(() => planCluster(cluster, CLUSTER_ID, recordFor(cluster), inspections)).join();
    };
    expect([refusal(1000), refusal(1001)]).toEqual([expect.stringContaining("NOSPACE"), ""]);
  });

  test("a port is blocked only where something listens, and a blocked kubelet says nothing of VXLAN", () => {
    const cluster = clusterOf();
    const factsOn = (host) => ({
      ...liveFacts(host),
      addresses: [host.address, `10.244.${host.address.slice(-2)}.0`],
      sockets: host.name === "m-2" ? [] : [{ protocol: "tcp", port: 10250 }],
    });
    const probes = probesOf(
      cluster,
      inspectionsOf(cluster, (host) => seen(factsOn(host))),
    );
    const silent = ["10.0.0.12:10250", "10.0.0.21:10250", "10.244.21.0:10250", "10.244.22.0:10250"];
    const found = blockedPorts(probes, ({ target }) => (silent.includes(target) ? "silent" : undefined));
    expect(found.map(({ where, what }) => `${where} ${what.split(" ")[2]}`)).toEqual(["w-1 10250/tcp", "w-2 8472/udp"]);
  });
});

describe("the S3 store", () => {
  const inShell = (script, ...values) =>
    succeed(
      attempt([
        "bash",
        "-euo",
        "pipefail",
        "-c",
        `source "$0"; ${script}`,
        join(ROOT, "components/kubernetes/etcd/s3.sh"),
        ...values,
      ]),
    );

  test("the hosts' HMAC is Node's", async () => {
    const cases = fc.sample(
      fc.tuple(fc.uint8Array({ maxLength: 64 }), fc.string({ unit: fc.constantFrom(..."a\\%\n'é0x") })),
      { ...SEEDED, numRuns: 25 },
    );
    const said = await inShell(
      'while (($#)); do hmac "$1" "$2"; shift 2; done',
      ...cases.flatMap(([key, text]) => [Buffer.from(key).toString("hex"), text]),
    );
    expect(said.split("\n")).toEqual(cases.map(([key, text]) => createHmac("sha256", key).update(text).digest("hex")));
  });

  test("a snapshot in the manual's format opens, and not once a byte, its name or the key differs", async () => {
    const [key, data, name] = ["a key", randomBytes(5000), "20260101T000000Z-m1.db.enc"];
    const seal = `{ echo slipway-snapshot 1; gzip <"$1" | openssl enc -aes-256-ctr -pbkdf2 -iter 10000 -md sha256 -pass "pass:$2"; } >"$3"
      printf %s "$(hmac "$4" "\${3##*/} $(sha256 <"$3")")" >>"$3"`;
    await inShell(seal, project.write("plain", data), key, project.path(name), macKeyOf(key).toString("hex"));
    const open = (file, given = key) => openSnapshot(file, given, project.path("opened"));
    await open(project.path(name));
    expect(readFileSync(project.path("opened"))).toEqual(data);
    const sealed = readFileSync(project.path(name));
    await expect(open(project.path(name), "another")).rejects.toThrow("damaged");
    await expect(open(project.write(name.replace("2026", "2027"), sealed))).rejects.toThrow("damaged");
    sealed[60] ^= 1;
    writeFileSync(project.path(name), sealed);
    await expect(open(project.path(name))).rejects.toThrow("damaged");
  });
});

test("a report loses known secrets in each form, and whatever looks like one", () => {
  const password = 'p@ss "word"';
  const lines = [
    password,
    JSON.stringify(password),
    encodeURIComponent(password),
    btoa(password),
    "http://user:login@proxy:3128",
    "token: abcdef.0123456789abcdef",
  ];
  const pem = "-----BEGIN EC PRIVATE KEY-----\nDec 30 MHcCAQEE\n-----END EC PRIVATE KEY-----";
  const text = redactor([password, ""])(
    [...lines, pem, btoa(pem), "Bearer eyJhbGci.eyJpc3M.c2ln", "kubelet started"].join("\n"),
  );
  expect(text.replaceAll("[secret]", "*")).toBe(
    '*\n"*"\n*\n*\nhttp://*@proxy:3128\ntoken: *\n*\n*\nBearer *\nkubelet started',
  );
});
