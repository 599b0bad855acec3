import { BUSYBOX_IMAGE } from "../applications";
import { isWiped, nodesOf, type Cluster, type Text } from "../cluster";
import { keyProblem } from "../problems";
import { READ, role, roleBinding, rule } from "../rbac";
import * as is from "../values";
import type { Addon } from "./addon";
import { addonKey } from "./key";
import {
  UNPRIVILEGED,
  WORKLOAD_KINDS,
  account,
  controlPlaneTolerations,
  namespaceOf,
  runs,
  workload,
} from "./workloads";

const [KEY, VERSION, CLASS] = ["addons.storage", "0.0.37", "local-path"];
const PLACE = { name: "local-path-provisioner", namespace: "slipway-storage" };
const DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class";
const imageOf = (version: string): string => `docker.io/rancher/${PLACE.name}:v${version}`;

export const storageKey = addonKey({
  path: is.hostPath.optional(),
  version: is.version(VERSION, ">=0.0.37 <1.0.0", "local-path-provisioner 0.0.37 and later").optional(),
});

function config(cluster: Cluster): Text {
  const path = cluster.addons.storage?.path;
  const entry = (node: string, folder: string): object => ({ node, paths: [`${folder}/slipway-volumes`] });
  const nodePathMap = [
    entry("DEFAULT_PATH_FOR_NON_LISTED_NODES", path ?? "/var/lib"),
    ...nodesOf(cluster).flatMap(({ name, dataDir }) => (path === undefined && dataDir ? entry(name, dataDir) : [])),
  ];
  const helper = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "helper" },
    spec: {
      priorityClassName: "system-node-critical",
      automountServiceAccountToken: false,
      tolerations: [{ operator: "Exists" }],
      containers: [{ name: "helper", image: BUSYBOX_IMAGE }],
    },
  };
  return {
    "config.json": JSON.stringify({ nodePathMap }),
    "helperPod.yaml": JSON.stringify(helper),
    // A volume is open to whichever user its pod runs as, so the folder above it keeps the host's own users out.
    setup: 'chmod 700 "${VOL_DIR%/*}" && mkdir -p -m 777 "$VOL_DIR"\n',
    teardown: 'rm -rf "$VOL_DIR"\n',
  };
}

function pod(cluster: Cluster, version: string): object {
  const flags = { namespace: PLACE.namespace, "configmap-name": PLACE.name, "service-account-name": "default" };
  const container = {
    name: PLACE.name,
    image: imageOf(version),
    command: [PLACE.name, "start", ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)],
    resources: { requests: { cpu: "10m", memory: "30Mi" } },
    readinessProbe: { httpGet: { path: "/ready", port: 8080 }, periodSeconds: 5, timeoutSeconds: 5 },
    securityContext: UNPRIVILEGED,
  };
  return {
    serviceAccountName: PLACE.name,
    priorityClassName: "system-cluster-critical",
    tolerations: controlPlaneTolerations(cluster),
    containers: [container],
  };
}

export const storage: Addon = {
  name: "storage",
  title: "local-path-provisioner",
  key: KEY,
  isOn: ({ addons }, isKept) => addons.storage?.enabled ?? isKept,
  version: { default: VERSION },
  images: (version) => [imageOf(version)],
  objects: (cluster, version) => [
    // Its helper pods mount the nodes' folders.
    namespaceOf(PLACE, "privileged"),
    ...account(PLACE, [
      rule("", ["nodes", "persistentvolumeclaims"], READ),
      rule("", ["persistentvolumes"], [...READ, "create", "patch", "update", "delete"]),
      rule("", ["events"], ["create", "patch"]),
      rule("storage.k8s.io", ["storageclasses"], READ),
    ]),
    role(PLACE.name, PLACE.namespace, [
      rule("", ["pods"], [...READ, "create", "delete"]),
      rule("", ["configmaps", "pods/log"], READ),
    ]),
    roleBinding(PLACE.name, PLACE.name, PLACE),
    { apiVersion: "v1", kind: "ConfigMap", metadata: PLACE, data: config(cluster) },
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      // Unlike a hostPath volume, a local one is never made anew and empty, as on a disk that failed to mount.
      metadata: { name: CLASS, annotations: { [DEFAULT_CLASS]: "true", defaultVolumeType: "local" } },
      provisioner: "rancher.io/local-path",
      volumeBindingMode: "WaitForFirstConsumer",
      reclaimPolicy: "Delete",
    },
    workload("Deployment", PLACE, pod(cluster, version), { config: JSON.stringify(config(cluster)) }),
  ],
  *problems(cluster) {
    const path = cluster.addons.storage?.path;
    if (path === undefined) return;
    const fix = "Use a folder on a disk that is meant for data, as in /srv";
    if (isWiped(cluster, path)) yield keyProblem(`${KEY}.path`, `${path} goes when the host is wiped`, fix);
    if (/^\/(dev|proc|run|sys|tmp|var\/(run|tmp))(\/|$)/.test(path))
      yield keyProblem(`${KEY}.path`, `the system does not keep files in ${path}`, fix);
  },
  twin: {
    kinds: [...WORKLOAD_KINDS, "storageclasses.storage.k8s.io"],
    is: (object) =>
      runs(object, PLACE.name) ||
      (object.kind === "StorageClass" &&
        (object.metadata.name === CLASS || object.metadata.annotations?.[DEFAULT_CLASS] === "true")),
  },
  proof: "volume_keeps_data",
};
