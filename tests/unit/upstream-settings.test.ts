import fc from "fast-check";
import { configWarnings } from "../../core/config";
import { listsOf } from "../../core/config/upstream";
import { DEFAULT_VERSIONS } from "../../core/config/versions";
import { controlPlaneFlags } from "../../components/kubernetes/control-plane/flags";
import { SEEDED, checkText, clusterOf, problemsOf } from "../support/stacks";

const MINORS = Object.keys(DEFAULT_VERSIONS);
const withKubernetes = (settings, more = {}) => clusterOf({ "slipway:kubernetes": settings }, more);
const problemsWith = (settings, more = {}) => problemsOf(() => withKubernetes(settings, more));
const kubeletConfigOf = (config, version = "1.34.3") =>
  withKubernetes({ version, kubelet: { config } }).hosts[0].kubeletConfig;
const apiFlags = (extraArgs, more = {}) => ({ apiServer: { extraArgs }, ...more });

describe("kubelet.config", () => {
  test.each([
    [
      { maxPods: "200", oomScoreAdj: " -900 " },
      { maxPods: 200, oomScoreAdj: -900 },
    ],
    [
      { failSwapOn: "False", memoryThrottlingFactor: "0.8" },
      { failSwapOn: false, memoryThrottlingFactor: 0.8 },
    ],
    [{ kubeReserved: { cpu: 1, memory: "1 Gi" } }, { kubeReserved: { cpu: "1", memory: "1Gi" } }],
    [
      { reservedSystemCPUs: 0, imageMaximumGCAge: 0 },
      { reservedSystemCPUs: "0", imageMaximumGCAge: "0" },
    ],
    [
      { syncFrequency: "1M 30S", clusterDNS: "10.0.0.53" },
      { syncFrequency: "1m30s", clusterDNS: ["10.0.0.53"] },
    ],
    [{ logging: { verbosity: "2", flushFrequency: "5000" } }, { logging: { verbosity: 2, flushFrequency: 5000 } }],
    [{ featureGates: { MemoryQoS: "true" } }, { featureGates: { MemoryQoS: true } }],
    [
      { evictionHard: { "nodefs.available": "7.5%", "pid.available": 500 } },
      { evictionHard: { "nodefs.available": "7.5%", "pid.available": "500" } },
    ],
    [
      { reservedMemory: [{ numaNode: "0", limits: { memory: 1024 } }] },
      { reservedMemory: [{ numaNode: 0, limits: { memory: "1024" } }] },
    ],
  ])("%j is read by upstream's types", (given, read) => {
    expect(kubeletConfigOf(given)).toEqual(read);
  });

  test.each([
    [{ staticPodURL: "::" }, 'staticPodURL: "::" is not valid. Use a URL that starts with http:// or https://.'],
    [{ maxpod: 200 }, 'maxpod: Kubernetes 1.34 has no kubelet field "maxpod". Write maxPods, if you meant that.'],
    [{ logging: { verbose: 2 } }, /logging.verbose: .* the nearest is verbosity/],
    [{ reservedMemory: [{ numanode: 0 }] }, /reservedMemory\[0\].numanode: .* Write numaNode/],
    [{ constructor: 1 }, 'has no kubelet field "constructor"'],
    [{ defaultPodSysctls: {} }, "Remove it until the cluster runs 1.37, which has it"],
    [{ maxPods: "many" }, 'maxPods: "many" is not valid. Use a whole number'],
    [{ maxPods: 1.5 }, "maxPods: 1.5 is not valid"],
    [{ maxPods: 2 ** 31 }, "maxPods: 2147483648 is not valid"],
    [{ maxPods: [200] }, "maxPods: a list is not valid"],
    [{ shutdownGracePeriod: 30 }, "shutdownGracePeriod: 30 is not valid. Use a time with its unit"],
    [{ authentication: { webhook: { cacheTTL: "1d" } } }, 'authentication.webhook.cacheTTL: "1d" is not valid'],
    [{ evictionSoftGracePeriod: { "memory.available": 90 } }, "90 is not valid. Use a time"],
    [{ systemReserved: { memory: "1GB" } }, 'systemReserved.memory: "1GB" is not valid. Use a quantity'],
    [{ kubeReserved: "cpu=1" }, 'kubeReserved: "cpu=1" is not valid. Write a mapping'],
    [{ featureGates: { MemoryQos: true } }, /featureGates.MemoryQos: .* Write MemoryQoS/],
    [{ featureGates: { NodeSwap: false } }, "Kubernetes 1.34 locks the feature gate NodeSwap to true"],
  ])("%j is refused", (config, message) => {
    const problems = problemsWith({ kubelet: { config } });
    expect(problems).toEqual([expect.stringMatching(/^slipway:kubernetes.kubelet.config\./)]);
    expect(problems[0]).toMatch(message);
  });

  test("a group's own is read the same way, and its mistake is named once", () => {
    const own = (config) => ({ "slipway:hosts": { w: { kubelet: { config } } } });
    const shared = { kubelet: { config: { kubeReserved: { cpu: 1 } } } };
    expect(withKubernetes(shared, own({ kubeReserved: { memory: 1024 } })).hosts.at(-1).kubeletConfig).toEqual({
      kubeReserved: { cpu: "1", memory: "1024" },
    });
    expect(problemsWith(shared, own({ maxpods: 1 }))).toEqual([
      expect.stringMatching(/^slipway:hosts.w.kubelet.config.maxpods: /),
    ]);
  });

  test("a number that Pulumi would take for octal is refused, and other spellings are not", () => {
    const fileWith = (fields) => `config:
      slipway:hosts: { m: { address: 10.0.0.11, roles: control-plane } }
      slipway:kubernetes: { version: "1.34.3", kubelet: { config: { ${fields} } } }`;
    expect(problemsOf(() => checkText(fileWith("maxPods: 0110"))).join()).toContain("does not read 0110 as it is");
    expect(checkText(fileWith("podPidsLimit: 10_000, memoryThrottlingFactor: 0.80")).hosts[0].kubeletConfig).toEqual({
      podPidsLimit: 10000,
      memoryThrottlingFactor: 0.8,
    });
  });

  test.each(MINORS)("any value of any field of %s is read the same with quotes as without", (minor) => {
    const time = fc.constantFrom("0", "90s", "1h30m", "1.5ms");
    const amount = fc.constantFrom("1", "500m", "2Gi");
    const LEAVES = {
      ...Object.fromEntries(["int32", "uint32", "int64"].map((type) => [type, fc.nat()])),
      ...{
        bool: fc.boolean(),
        float64: fc.constantFrom(0.5, 1),
        duration: time,
        durationOrNanoseconds: fc.constantFrom("5s", 5000),
      },
      // Some text is parsed as a time and some as a quantity, and this is both.
      ...{ quantity: amount, string: fc.constantFrom("0", "5m") },
    };
    const valuesOf = (type) => {
      if (typeof type === "string") return LEAVES[type];
      if (Array.isArray(type)) return fc.array(valuesOf(type[0]), { maxLength: 2 });
      const fields = Object.entries(type).map(([name, below]) => [name.replace("*", "MemoryQoS"), valuesOf(below)]);
      return fc.record(Object.fromEntries(fields), { noNullPrototype: true });
    };
    const managed =
      /^(kind|apiVersion|clusterDomain|cgroupDriver|containerRuntimeEndpoint|serverTLSBootstrap|staticPodPath|port|healthzPort|registerWithTaints)$/;
    const takesAnyValue = ([name]) => !managed.test(name) && name !== "staticPodURL";
    const fields = Object.entries(listsOf(minor).kubelet).filter(takesAnyValue);
    expect(fields.length).toBeGreaterThan(100);
    const property = fc.property(valuesOf(Object.fromEntries(fields)), (config) => {
      const quoted = JSON.parse(JSON.stringify(config), (_, value) => (typeof value === "object" ? value : `${value}`));
      for (const given of [config, quoted]) expect(kubeletConfigOf(given, `${minor}.0`)).toEqual(config);
    });
    fc.assert(property, { ...SEEDED, numRuns: 5 });
  });
});

describe("flags", () => {
  test.each([
    [apiFlags({ "kubelet-port": 10250, "default-watch-cache-size": 100, v: 2, "goaway-chance": 0.001 })],
    [apiFlags({ "max-requests-inflight": "0x1_00", profiling: "T", "request-timeout": "1m30s", "bind-address": "::" })],
    [apiFlags({ "feature-gates": "kube:WatchListClient=true, kube:CustomCPUCFSQuotaPeriod=true,kube:AllBeta=0," })],
    [apiFlags({ "feature-gates": "NodeSwap=true", "audit-log-format": "", "anonymous-auth": false })],
    [apiFlags({ "feature-gates": "NodeSwap=false", "emulated-version": "1.33" })],
    [apiFlags({ "authorization-mode": "Node,RBAC,Webhook", "authorization-webhook-config-file": "/etc/hook" })],
    [apiFlags({ "authorization-mode": "AlwaysAllow", "disable-admission-plugins": "Priority,LimitRanger" })],
    [{ controllerManager: { extraArgs: { "concurrent-service-syncs": 2, "node-sync-period": "1s" } } }],
    [{ version: "1.37.2", apiServer: { admissionPlugins: ["PodGroupProtection", "podresizevalidator"] } }],
  ])("%j is accepted", (settings) => {
    expect(problemsWith(settings)).toEqual([]);
  });

  test.each([
    [apiFlags({ "request-timout": "1m" }), 'no kube-apiserver flag "request-timout". Write request-timeout'],
    [{ scheduler: { extraArgs: { "oidc-client-id": "a" } } }, 'no kube-scheduler flag "oidc-client-id"'],
    [
      { version: "1.37.2", controllerManager: { extraArgs: { "concurrent-service-syncs": 2 } } },
      "it was dropped after",
    ],
    [apiFlags({ "request-timeout": 60 }), 'request-timeout: "60" is not valid. Use a time with its unit'],
    [apiFlags({ profiling: "no" }), '"no" is not valid. Use true or false'],
    [apiFlags({ profiling: "" }), '"" is not valid. Use true or false'],
    [apiFlags({ "max-requests-inflight": "08" }), '"08" is not valid. Use a whole number'],
    [{ scheduler: { extraArgs: { "kube-api-burst": 2 ** 31 } } }, "at most 32 bits"],
    [apiFlags({ "bind-address": "localhost" }), "Use an IP address"],
    [apiFlags({ help: true }), "would end at once"],
    [
      apiFlags({ "feature-gates": "TTLAfterFinished=true" }, { method: "kubeadm" }),
      'no feature gate "TTLAfterFinished"',
    ],
    [apiFlags({ "feature-gates": "NodeSwap=false" }), "locks the feature gate NodeSwap to true"],
    [apiFlags({ "feature-gates": "MemoryQoS" }), '"MemoryQoS" is not valid. Write NAME=true'],
    [apiFlags({ "feature-gates": "MemoryQoS=true,kube:WatchList=true" }), "only some gates"],
    [
      {
        version: "1.37.2",
        scheduler: { extraArgs: { "feature-gates": "ControllerManagerReleaseLeaderElectionLockOnExit=true" } },
      },
      "kube-scheduler has no feature gate",
    ],
    [{ apiServer: { admissionPlugins: "PodResizeValidator" } }, "which has it"],
    [{ apiServer: { admissionPlugins: "alwaysdeny" } }, "nothing could be written"],
    [{ apiServer: { admissionPlugins: "PodSecurityPolicy" } }, "Use PodSecurity"],
    [apiFlags({ "disable-admission-plugins": "Prioritty" }), "Write Priority"],
    [apiFlags({ "disable-admission-plugins": "NodeRestriction" }), "which Slipway enables"],
    [apiFlags({ "authorization-mode": "RBAC" }), "lacks Node, so no kubelet would be authorized. Write Node,RBAC"],
    [apiFlags({ "authorization-mode": "Node" }), "lacks RBAC"],
    [apiFlags({ "authorization-mode": "Nod" }), 'no authorization mode "Nod". Write Node'],
    [apiFlags({ "authorization-mode": "Node, RBAC" }), 'no authorization mode " RBAC". Write RBAC'],
    [apiFlags({ "authorization-mode": "Node,RBAC,Node" }), "repeats a mode"],
    [apiFlags({ "authorization-mode": "Node,RBAC,Webhook" }), "Webhook needs authorization-webhook-config-file"],
    [apiFlags({ "authorization-mode": "Node,RBAC", "authorization-config": "/etc/a" }), "so is authorization-config"],
    [apiFlags({ "anonymous-auth": "False" }, { method: "kubeadm" }), "kubeadm's probes would fail"],
    [apiFlags({ "authorization-mode": "AlwaysAllow" }, { method: "kubeadm" }), "kubeadm's probes would fail"],
  ])("%j is refused", (settings, message) => {
    expect(problemsWith(settings)).toEqual([expect.stringContaining(message)]);
  });

  test.each(MINORS.filter((minor) => listsOf(minor).flags))("%s has every flag that Slipway itself sets", (minor) => {
    const cluster = withKubernetes({ version: `${minor}.0` });
    const known = Object.values(listsOf(minor).flags);
    const set = Object.values(controlPlaneFlags(cluster, cluster.hosts[0]));
    expect(set.map((flags, index) => Object.keys(flags).filter((flag) => !known[index].has(flag)))).toEqual([
      [],
      [],
      [],
    ]);
  });

  test("a build of the user's own may have more names, but a misspelling is still refused", () => {
    const own = { "slipway:downloads": { binaries: "build" } };
    const settings = apiFlags(
      { "no-such-flag": 1, "feature-gates": "OurOwnIdea=true" },
      { kubelet: { config: { ourOwnIdea: 1 } } },
    );
    expect(problemsWith(settings)).toHaveLength(3);
    expect(withKubernetes(settings, own).hosts[0].kubeletConfig).toEqual({ ourOwnIdea: 1 });
    expect(problemsWith(apiFlags({ profilling: true }), own)).toEqual([expect.stringContaining("Write profiling")]);
  });

  test("a refused version is the only problem, since no list can judge the rest", () => {
    const settings = apiFlags({ unheard: 1 }, { version: "1.20.0", kubelet: { config: { unheard: 1 } } });
    expect(problemsWith(settings)).toEqual([expect.stringContaining("Slipway supports Kubernetes 1.33")]);
  });
});

describe("warnings", () => {
  const warningsWith = (settings) => configWarnings(withKubernetes(settings)).map(({ what, fix }) => `${what}. ${fix}`);
  const pods = (maxPods, more = {}) => ({ kubelet: { config: { maxPods } }, ...more });

  test("name more pods than a node's range holds, where pods take their addresses from it", () => {
    expect(warningsWith(pods("254"))).toEqual([
      expect.stringMatching(/254 on m-1, .*\/24 holds only 253.*node-cidr-mask-size: 23/),
    ]);
    expect(warningsWith(pods(253))).toEqual([]);
    expect(warningsWith(pods(400, { controllerManager: { extraArgs: { "node-cidr-mask-size": 23 } } }))).toEqual([]);
    expect(warningsWith(pods(400, { cni: "calico" }))).toEqual([]);
  });

  test("name Slipway's own ports among the node ports", () => {
    expect(warningsWith({ nodePortRange: "2380-6443" })).toEqual([
      expect.stringMatching(/ports 2380, 6443, so .* firewall/),
    ]);
    expect(warningsWith({ nodePortRange: "20000-40000" })).toEqual([]);
  });
});

test.each([
  ["42", "as in node-42"],
  ["10.0.0.5", "as in node-10-0-0-5"],
  ["-w", "starts or ends with a hyphen"],
])("the node name %s is refused for a rule that it breaks", (name, reason) => {
  const hosts = { [name]: { address: "10.0.0.5", roles: "worker" } };
  expect(problemsWith({}, { "slipway:hosts": hosts })).toEqual([expect.stringContaining(reason)]);
});
