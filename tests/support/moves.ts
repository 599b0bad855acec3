/** What a user of the library does to its components, and what must survive that. */
import { rmSync } from "node:fs";
import { webPod } from "./bench";
import { ROOT } from "./needs";
import { succeed } from "./project";

/** Those of a Kubernetes cluster, but for the two that hold keys. */
export const COMPONENTS = [
  ...["ProxmoxVMs", "Hosts", "Operations", "HostRuntime", "EtcdCluster", "ApiEndpoint"],
  ...["Kubelets", "ControlPlane", "Nodes", "FlannelNetwork", "ClusterServices"],
  ...["KubeCluster", "ImageRegistry", "Modules"],
];

/** Gives the project this checkout's program, in which these components have a suffix to their name, or a parent. */
export function move(project, components, { suffix = "", parent = undefined } = {}) {
  rmSync(project.path("program.js"));
  project.write(
    "program.js",
    `require("${ROOT}/bin/compile.js");
    const { ComponentResource } = require("@pulumi/pulumi");
    const [components, suffix, type] = ${JSON.stringify([components, suffix, parent])};
    const file = "${ROOT}/dist/components/index.js";
    const classes = { ...require(file) };
    let parent;
    for (const component of components) {
      classes[component] = class extends classes[component] {
        constructor(name, args, opts) {
          if (type) parent ??= new ComponentResource(type, "site");
          const moved = { parent: parent ?? opts?.parent };
          super(name + suffix, ...(component === "ClusterIdentity" ? [moved] : [args, moved]));
        }
      };
    }
    require.cache[file].exports = classes;
    module.exports = require("${ROOT}/program.js");`,
  );
}

export async function startWorkload(bench, nodeName) {
  await bench.kubectl("create", "secret", "generic", "witness", "--from-literal=word=kept");
  await succeed(bench.apply(webPod("web", { nodeName })));
  await bench.kubectl("wait", "--for=condition=Ready", "pod/web", "--timeout=120s");
}

/** The machines' boots, the cluster's keys, its nodes and objects, and a pod's container and a Secret. */
export async function essentialsOf(bench, [controlPlane, ...others]) {
  const keys = "/etc/kubernetes/pki/{ca.crt,front-proxy-ca.crt,sa.key,encryption.yaml} /etc/etcd/pki/ca.crt";
  const fields = "{.items[*].metadata.uid} {.items[*].data.word} {.items[*].status.containerStatuses[*].containerID}";
  return {
    boots: await Promise.all([controlPlane, ...others].map((address) => bench.pidOf(address))),
    objects: await bench.kubectl(
      "get",
      "deployments,services,configmaps",
      "-A",
      "-o",
      "jsonpath={.items[*].metadata.uid}",
    ),
    keys: await bench.on(controlPlane, `sha256sum ${keys}`),
    nodes: await bench.kubectl("get", "nodes", "-o", "jsonpath={.items[*].metadata.uid}"),
    ready: await bench.readyNodes(),
    workload: await bench.kubectl("get", "pod/web", "secret/witness", "-o", `jsonpath=${fields}`),
  };
}

export const exportState = (project) => succeed(project.run(["pulumi", "stack", "export"]));

export const importState = (project, state) =>
  succeed(project.pulumi("stack", "import", "--file", project.write("state.json", state)));

export async function urnOf(project, name) {
  const { resources } = JSON.parse(await exportState(project)).deployment;
  return resources.find(({ urn }) => urn.endsWith(`::${name}`)).urn;
}

/** Gives, for a command's name, those of all the commands that the state says it waits for. */
export async function predecessorsIn(project) {
  const { resources } = JSON.parse(await exportState(project)).deployment;
  const nameOf = (urn) => urn.split("::cluster-").at(-1);
  const commands = resources.filter(({ type }) => type.startsWith("command:"));
  const before = new Map();
  // The state lists each resource after those that it depends on.
  for (const { urn, dependencies = [] } of commands) {
    const direct = dependencies.filter((each) => each.includes("$command:")).map(nameOf);
    before.set(nameOf(urn), new Set(direct.flatMap((name) => [name, ...before.get(name)])));
  }
  return (name) => before.get(name);
}

export async function expectOrder(project, names) {
  const before = await predecessorsIn(project);
  names.slice(1).forEach((name, index) => expect([...before(name)]).toContain(names[index]));
}
