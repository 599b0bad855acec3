import type { Cluster } from "../cluster";
import { READ, binding, clusterRole, roleBinding, rule } from "../rbac";
import * as is from "../values";
import type { Addon } from "./addon";
import { addonKey } from "./key";
import { UNPRIVILEGED, WORKLOAD_KINDS, account, controlPlaneTolerations, labelsOf, runs, workload } from "./workloads";

const [KEY, VERSION, PORT] = ["addons.metrics", "0.8.1", 10250];
const PLACE = { name: "metrics-server", namespace: "kube-system" };
const [GROUP, API] = ["metrics.k8s.io", "v1beta1.metrics.k8s.io"];
const imageOf = (version: string): string => `registry.k8s.io/metrics-server/metrics-server:v${version}`;

export const metricsKey = addonKey({
  version: is.version(VERSION, ">=0.8.0 <1.0.0", "metrics-server 0.8 and later").optional(),
});

function pod(cluster: Cluster, version: string): object {
  const probe = (path: string): object => ({ httpGet: { scheme: "HTTPS", path, port: PORT }, timeoutSeconds: 5 });
  const container = {
    name: PLACE.name,
    image: imageOf(version),
    args: [
      `--secure-port=${PORT}`,
      "--cert-dir=/certificates",
      "--metric-resolution=15s",
      "--kubelet-preferred-address-types=InternalIP",
      "--kubelet-use-node-status-port",
      "--kubelet-certificate-authority=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
    ],
    ports: [{ name: "https", containerPort: PORT }],
    resources: { requests: { cpu: "100m", memory: "100Mi" } },
    readinessProbe: { ...probe("/readyz"), periodSeconds: 3, failureThreshold: 10 },
    livenessProbe: { ...probe("/livez"), initialDelaySeconds: 120 },
    securityContext: UNPRIVILEGED,
    volumeMounts: [{ name: "certificates", mountPath: "/certificates" }],
  };
  return {
    serviceAccountName: PLACE.name,
    priorityClassName: "system-cluster-critical",
    tolerations: controlPlaneTolerations(cluster),
    containers: [container],
    volumes: [{ name: "certificates", emptyDir: {} }],
  };
}

const AGGREGATED = Object.fromEntries(
  ["view", "edit", "admin"].map((name) => [`rbac.authorization.k8s.io/aggregate-to-${name}`, "true"]),
);
const READER = clusterRole("slipway:metrics-reader", [rule(GROUP, ["pods", "nodes"], READ)]);

export const metrics: Addon = {
  name: "metrics",
  title: "metrics-server",
  key: KEY,
  isOn: ({ addons }, isKept) => addons.metrics?.enabled ?? isKept,
  version: { default: VERSION },
  images: (version) => [imageOf(version)],
  objects: (cluster, version) => [
    ...account(PLACE, [rule("", ["nodes/metrics"], ["get"]), rule("", ["pods", "nodes"], READ)]),
    binding("slipway:metrics-server:delegator", "system:auth-delegator", { kind: "ServiceAccount", ...PLACE }),
    roleBinding("slipway:metrics-server", "extension-apiserver-authentication-reader", PLACE),
    { ...READER, metadata: { ...READER.metadata, labels: AGGREGATED } },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: PLACE,
      spec: { selector: labelsOf(PLACE), ports: [{ name: "https", port: 443, targetPort: "https" }] },
    },
    workload("Deployment", PLACE, pod(cluster, version)),
    {
      apiVersion: "apiregistration.k8s.io/v1",
      kind: "APIService",
      metadata: { name: API },
      spec: {
        ...{ group: GROUP, version: "v1beta1", service: PLACE, groupPriorityMinimum: 100, versionPriority: 100 },
        // Each pod signs its own certificate. The API server sends it no secret, and it checks the API server's.
        insecureSkipTLSVerify: true,
      },
    },
  ],
  twin: {
    kinds: [...WORKLOAD_KINDS, "apiservices.apiregistration.k8s.io"],
    is: (object) => runs(object, PLACE.name) || (object.kind === "APIService" && object.metadata.name === API),
  },
  proof: "metrics_are_served",
};
