import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import fc from "fast-check";
import { parseAllDocuments } from "yaml";
import { addonStep } from "../../components/kubernetes/addons/render";
import { retirementCalls } from "../../components/operations/calls";
import { ADDONS, addonsOf, newAddons } from "../../core/config/addons";
import { listenersOf } from "../../core/config/ports";
import { versionsOf } from "../../core/config/versions";
import { localVolumeProblems, newAddonProblems } from "../../core/inspect/addons";
import { planCluster } from "../../core/plan";
import { twinProblems, withoutTwins } from "../../core/plan/addons";
import { scriptText } from "../../core/steps/scripts";
import { manifestsOf } from "../../core/supply/artifacts";
import { Bundle } from "../../core/supply/bundle";
import { stackProblems } from "../../stacks/checks";
import { needing, shared } from "../support/needs";
import { Project } from "../support/project";
import {
  CLUSTER_ID,
  SEEDED,
  clusterOf,
  inspectionsOf,
  liveFacts,
  problemsOf,
  recordFor,
  seen,
} from "../support/stacks";

const withAddons = (addons, ...more) => clusterOf({ "slipway:addons": addons }, ...more);
const refusalOf = (addons, ...more) => problemsOf(() => withAddons(addons, ...more)).join("\n");
const namesOn = (cluster, running) => Object.keys(versionsOf(cluster, running).addons);
const ALL = { loadBalancer: { addresses: "10.0.0.200-10.0.0.220" }, ingress: true };
const OFF = { networkPolicy: false, metrics: false, storage: false };
const ROUTES = [{ subnet: "10.0.0.0/24", device: "eth0", isOnLink: true }];

function planOf(cluster, record, facts = {}) {
  const inspections = inspectionsOf(cluster, (host) => seen({ ...liveFacts(host), routes: ROUTES, ...facts }));
  return planCluster(cluster, CLUSTER_ID, record, inspections);
}

/** As a release from before there were add-ons wrote it. */
function oldRecord() {
  const { versions, ...record } = recordFor(clusterOf());
  return { ...record, versions: { ...versions, addons: undefined } };
}

const deployment = (name, image, labels?) => ({
  kind: "Deployment",
  metadata: { name, namespace: "mine", labels },
  spec: { template: { spec: { containers: [{ image }] } } },
});
const answering = (items) => async (kind) => JSON.stringify({ items: items[kind.split(".")[0]] ?? [] });
const described = (problems) => problems.map(({ where, what, fix }) => `${where}: ${what}. ${fix}`).join("\n");

describe("which add-ons are on", () => {
  test("a new cluster gets three, and one from an earlier release only NetworkPolicy", () => {
    expect(namesOn(clusterOf())).toEqual(["network-policy", "metrics", "storage"]);
    expect(namesOn(clusterOf(), oldRecord().versions)).toEqual(["network-policy"]);
  });

  test.each([
    ["flannel", { networkPolicy: " No " }, ["policy-warning"]],
    ["calico", {}, []],
    ["none", {}, []],
    ["none", { networkPolicy: "yes" }, ["network-policy"]],
  ])("under %s with %j", (cni, addons, wanted) => {
    const cluster = withAddons(
      { metrics: false, storage: { enabled: false }, ...addons },
      { "slipway:kubernetes": { cni } },
    );
    expect(namesOn(cluster)).toEqual(wanted);
  });

  test("each keeps its version and stays on when its key goes, unless the stack file names another", () => {
    const running = { ...versionsOf(clusterOf()), addons: { metrics: "0.8.0" } };
    expect(versionsOf(clusterOf(), running).addons).toEqual({ "network-policy": "0.8.0", metrics: "0.8.0" });
    expect(versionsOf(withAddons({ metrics: { version: "v0.8.2" } }), running).addons.metrics).toBe("0.8.2");
  });

  test("their ports are opened on workers only", () => {
    const open = (addons, role) =>
      listenersOf(withAddons(addons), { roles: [role] })
        .filter(({ program, open }) => open && /speaker|traefik/.test(program))
        .map(({ port, protocol }) => `${port}/${protocol}`);
    expect(open(ALL, "worker")).toEqual(["7946/tcp", "7946/udp"]);
    expect(open({ ingress: true }, "worker")).toEqual(["80/tcp", "443/tcp"]);
    expect(open(ALL, "control-plane")).toEqual([]);
  });
});

describe("the stack file", () => {
  test.each([
    [{ metrics: "maybe" }, /addons.metrics: .*Write true, false or a mapping with version/],
    [{ metric: true }, /addons.metric: .*metrics/],
    [{ loadBalancer: true }, /loadBalancer.addresses: is missing/],
    [{ loadBalancer: { addresses: "10.0.0.220-10.0.0.200" } }, /lower address first: 10.0.0.200-10.0.0.220/],
    [{ loadBalancer: { addresses: "10.0.0.200-220" } }, /Use a range as in/],
    [{ loadBalancer: { addresses: "10.0.0.200/28" } }, /write 10.0.0.192\/28/],
    [{ loadBalancer: { addresses: "10.0.0.20-10.0.0.21" } }, /holds 10.0.0.21, the address of w-1/],
    [{ loadBalancer: { addresses: ["10.0.0.200", "10.0.0.192/28"] } }, /overlaps 10.0.0.200-10.0.0.200/],
    [{ loadBalancer: { addresses: "10.244.0.5" } }, /overlaps podSubnet/],
    [{ ...ALL, ingress: { address: "10.0.0.99" } }, /ingress.address: 10.0.0.99 is not among/],
    [{ storage: { path: "/var/lib/kubelet/mine" } }, /goes when the host is wiped/],
    [{ storage: { path: "/tmp" } }, /does not keep files in \/tmp/],
  ])("%j is refused", (addons, message) => expect(refusalOf(addons)).toMatch(message));

  test("a balancer's address is not the virtual IP, and lies in the subnet", () => {
    const more = {
      "slipway:kubernetes": { endpoint: { virtualIp: "10.0.0.210" } },
      "slipway:network": { subnet: "10.0.0.0/24" },
    };
    expect(refusalOf(ALL, more)).toContain("holds 10.0.0.210, the virtual IP");
    expect(refusalOf({ loadBalancer: { addresses: "10.0.1.5" } }, more)).toContain("is not within network.subnet");
  });

  test("the API and the ingress share port 443 only where no host has both", () => {
    const endpoint = { "slipway:kubernetes": { endpoint: { virtualIp: "10.0.0.9", port: 443 } } };
    expect(refusalOf({ ingress: true }, endpoint)).toBe("");
    const both = { "slipway:hosts": { m: { roles: ["control-plane", "worker"] } } };
    expect(refusalOf({ ingress: true }, endpoint, both)).toContain("haproxy and traefik would both listen on 443");
  });

  test("a range is refused exactly when it holds a host, however it is written", () => {
    const octet = fc.integer({ min: 1, max: 40 });
    fc.assert(
      fc.property(octet, octet, fc.constantFrom("-", " - ", "- "), (one, other, dash) => {
        const [first, last] = [Math.min(one, other), Math.max(one, other)];
        const holdsHost = [11, 12, 13, 21, 22].some((host) => host >= first && host <= last);
        const refusal = refusalOf({ loadBalancer: { addresses: ` 10.0.0.${first}${dash}10.0.0.${last}` } });
        expect(refusal).toMatch(holdsHost ? `10.0.0.${first}-10.0.0.${last} holds` : /^$/);
      }),
      { ...SEEDED, numRuns: 60 },
    );
  });

  test("another version of a manifest needs a checksum", () => {
    const addons = { loadBalancer: { ...ALL.loadBalancer, version: "0.16.2" } };
    expect(described(stackProblems(withAddons(addons)))).toMatch(
      /loadBalancer.version: .*checksums for metallb-native.yaml/,
    );
    const pinned = { "slipway:downloads": { checksums: { "metallb-native.yaml": "a".repeat(64) } } };
    expect(stackProblems(withAddons(addons, pinned))).toEqual([]);
  });
});

describe("the plan", () => {
  const record = recordFor(withAddons(ALL));
  const faultsOf = (addons, facts) => problemsOf(() => planOf(withAddons(addons), record, facts)).join("\n");

  test("refuses a kernel with no queue, and addresses that a worker cannot answer for", () => {
    expect(faultsOf({}, { missingFeatures: ["nft_queue"] })).toMatch(/w-1: its kernel lacks nft_queue/);
    expect(faultsOf(OFF, { missingFeatures: ["nft_queue"] })).toBe("");
    const routed = [
      { ...ROUTES[0], isOnLink: false },
      { subnet: "0.0.0.0/0", device: "tun0", isOnLink: true },
    ];
    expect(faultsOf(ALL, { routes: routed })).toMatch(/^w-1: the balancer's \S+ is outside its subnets/);
    expect(faultsOf(ALL, { addresses: ["10.0.0.205"] })).toContain("it has the address 10.0.0.205");
  });

  test("removes what is switched off, each before what it needs, and what only a failed run added", () => {
    const removals = (plan) =>
      retirementCalls(plan, plan.cluster.hosts[0])
        .flat(2)
        .flatMap(({ settings }) => settings.addon ?? []);
    expect(removals(planOf(withAddons({ metrics: false }), record))).toEqual([
      "ingress",
      "gateway-api",
      "load-balancer",
      "metrics",
    ]);
    expect(removals(planOf(withAddons(ALL), record))).toEqual([]);
    const begunSteps = ["prepare", "addon-ingress"];
    expect(removals(planOf(clusterOf(), recordFor(clusterOf()), { begunSteps }))).toEqual(["ingress"]);
  });

  test("asks before it enforces policies that were ignored, and asks nothing of a cluster that has its add-ons", async () => {
    const get = jest.fn(
      answering({ networkpolicies: [{ kind: "NetworkPolicy", metadata: { name: "db", namespace: "shop" } }] }),
    );
    expect(await newAddonProblems(planOf(withAddons(ALL), record), get)).toEqual([]);
    expect(get).not.toHaveBeenCalled();
    expect(described(await newAddonProblems(planOf(clusterOf(), oldRecord()), get))).toMatch(/it is not set.*shop\/db/);
    expect(described(await newAddonProblems(planOf(clusterOf(), oldRecord())))).toMatch(/it is not set.*no API server/);
    for (const networkPolicy of [true, false])
      expect(await newAddonProblems(planOf(withAddons({ networkPolicy }), oldRecord()), get)).toEqual([]);
  });

  test("a twin is told by its image, from any registry, and is never the add-on itself", async () => {
    const plan = planOf(withAddons({ metrics: true }), oldRecord());
    const refusal = async (...deployments) => described(await newAddonProblems(plan, answering({ deployments })));
    expect(await refusal(deployment("theirs", "r.example.com:5000/a/metrics-server@sha256:1"))).toContain(
      "Deployment mine/theirs",
    );
    expect(await refusal(deployment("other", "my-metrics-server:1"))).toBe("");
    expect(await refusal(deployment("own", "metrics-server:1", { "slipway/addon": "metrics" }))).toBe("");
  });

  test("a default gives way to a module's twin, and a choice is refused", () => {
    const objects = [deployment("theirs", "metrics-server:1")];
    const added = (cluster) => newAddons({ cluster, versions: versionsOf(cluster) });
    expect(namesOn(withoutTwins(clusterOf(), added(clusterOf()), objects))).toEqual(["network-policy", "storage"]);
    const chosen = withAddons({ metrics: true });
    const kept = withoutTwins(chosen, added(chosen), objects);
    expect(described(twinProblems(kept, added(kept), objects, "a module"))).toContain("mine/theirs in a module");
  });

  test("a worker with local volumes leaves only if that is confirmed", async () => {
    const volume = (name, node, source) => ({
      spec: {
        [source]: {},
        claimRef: { namespace: "shop", name },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ values: [node] }] }] } },
      },
    });
    const persistentvolumes = [
      volume("db", "w-2", "local"),
      volume("far", "w-2", "csi"),
      volume("near", "w-22", "local"),
    ];
    const without = (more) => planOf(clusterOf({ "slipway:hosts": { w: { count: 1 } } }, more), recordFor(clusterOf()));
    const get = answering({ persistentvolumes });
    expect(described(await localVolumeProblems(without({}), get))).toMatch(/^w-2: .* the claims shop\/db\. /);
    expect(described(await localVolumeProblems(without({})))).toMatch(/^w-2: no API server can tell/);
    expect(await localVolumeProblems(without({ "slipway:allowRemoval": "w-2" }), get)).toEqual([]);
  });
});

describe("a bundle", () => {
  const project = new Project();
  afterAll(() => project.remove());

  function bundleOf(...paths) {
    const entry = { size: 0, sha256: createHash("sha256").digest("hex") };
    for (const path of paths) project.write(`bundle/${path}`, "");
    const files = Object.fromEntries(paths.map((path) => [path, entry]));
    project.write(
      "bundle/lock.json",
      JSON.stringify({ format: 1, complete: true, architecture: "amd64", system: "", files }),
    );
    return Bundle.open(project.path("bundle"));
  }

  test("that lacks them asks about NetworkPolicy, and leaves the other defaults off", async () => {
    const bundle = await bundleOf();
    expect(problemsOf(() => bundle.withOwnAddons(clusterOf())).join()).toMatch(
      /networkPolicy: it is not set.*bundle lacks/,
    );
    expect(namesOn(bundle.withOwnAddons(withAddons({ networkPolicy: false })))).toEqual(["policy-warning"]);
    expect(namesOn(bundle.withOwnAddons(withAddons({ ...OFF, metrics: true })))).toContain("metrics");
  });

  test("of another release gives its own versions", async () => {
    const bundle = await bundleOf(
      "images/registry.k8s.io/metrics-server/metrics-server/v0.8.0.tar",
      "downloads/raw.githubusercontent.com/metallb/metallb/v0.16.0/config/manifests/metallb-native.yaml",
    );
    const cluster = bundle.withOwnAddons(withAddons({ networkPolicy: false, loadBalancer: ALL.loadBalancer }));
    expect(versionsOf(cluster).addons).toEqual({ "policy-warning": "", metrics: "0.8.0", "load-balancer": "0.16.0" });
  });
});

const PRUNED = scriptText("prune.sh")
  .match(/^built_in_kinds.*/gm)
  .join(",")
  .split(/[=,]/)
  .map((kind) => kind.split(".")[0]);

function expectPrunable({ customKinds = [] }, objects) {
  const known = [...PRUNED, ...customKinds.map((kind) => kind.split(".")[0])];
  for (const { kind } of objects)
    expect(known).toContain(`${kind.toLowerCase()}s`.replace(/ys$/, "ies").replace(/sss$/, "sses"));
}

test.each([ALL, OFF])("with %j each object has its add-on's label, and is of a kind that is pruned", (addons) => {
  const plan = planOf(withAddons(addons), recordFor(withAddons(addons)));
  for (const chosen of addonsOf(plan).filter(({ addon }) => addon.objects)) {
    const objects = parseAllDocuments(addonStep(plan, chosen).files.at(-1).content).map((each) => each.toJS());
    expect(new Set(objects.map(({ metadata }) => metadata.labels["slipway/addon"]))).toEqual(
      new Set([chosen.addon.name]),
    );
    expectPrunable(chosen.addon, objects);
  }
});

needing("../shared")("upstream's manifests", () => {
  test.each([
    ["calico", "3.31.7", (name) => `calico/${name}`],
    ["load-balancer", "0.16.1", () => "addons/metallb-native-0.16.1.yaml"],
    ["gateway-api", "1.5.1", (name) => `addons/gateway-api-1.5.1/${name}`],
  ])("of %s have the pinned sums, and only kinds that are pruned", (name, version, pathOf) => {
    const addon = ADDONS.find((each) => each.name === name);
    for (const { url, sha256 } of manifestsOf({ addon, version })) {
      const text = readFileSync(shared(pathOf(basename(url))), "utf8");
      expect(createHash("sha256").update(text).digest("hex")).toBe(sha256);
      expectPrunable(
        addon,
        [...text.matchAll(/^kind: (\w+)/gm)].map(([, kind]) => ({ kind })),
      );
    }
  });
});

test("the table of kube-network-policies is deleted on each node, and one that is away leaves the removal for the next run", () => {
  const cluster = withAddons({ networkPolicy: false });
  const names = cluster.hosts.map(({ name }) => name);
  const callsWithout = (away?) => {
    const inspections = inspectionsOf(cluster, (host) => {
      const facts = liveFacts(host);
      const begunSteps = [...facts.begunSteps, ...(host.name === names[0] ? ["addon-network-policy"] : [])];
      return host.name === away ? { state: "unreachable", what: "away", fix: "" } : seen({ ...facts, begunSteps });
    });
    const plan = planCluster(cluster, CLUSTER_ID, recordFor(clusterOf()), inspections);
    return retirementCalls(plan, cluster.hosts[0])
      .flat(2)
      .map(({ script, host }) => `${script} ${host}`);
  };
  const calls = [`remove-addon ${names[0]}`, ...names.map((name) => `delete-table ${name}`)];
  expect(callsWithout()).toEqual([...calls, `remove-roles ${names[0]}`]);
  expect(callsWithout(names.at(-1))).toEqual(calls.slice(0, -1));
});
