/** Tells from Pulumi's resources which host is doing what. */
import { ADDONS, stepNameOf } from "../../core/config/addons";
import type { RunPlan } from "../../core/plan/actions";
import { resourceName } from "../../core/plan/urn";
import { type StepEventMetadata } from "./engine";

export interface ShownStep {
  /** The cluster's name, for what is not done to one host. */
  readonly host: string;
  readonly doing: string;
}

const DOING: Readonly<Record<string, string>> = {
  machine: "starting its lab machine",
  stage: "sending the hosts their scripts",
  prepare: "fetching packages and programs",
  host: "applying its own settings",
  runtime: "setting up containerd",
  endpoint: "setting up the proxy to the API",
  "etcd-ready": "waiting for etcd",
  "control-plane": "setting up the control plane",
  admit: "registering the Nodes",
  "flannel-access": "giving Flannel its rights",
  node: "setting up the node",
  approver: "setting up the approval of kubelets",
  join: "waiting for the kubelets",
  ...Object.fromEntries(ADDONS.map((addon) => [stepNameOf(addon), `setting up ${addon.title}`])),
  prologue: "preparing etcd for the change",
  rotation: "rotating the CAs",
  "takeover-of-control-planes": "taking over the control planes and etcd",
  "takeover-of-workers": "taking over the workers",
  upgrade: "upgrading the nodes",
  retirement: "retiring nodes, roles and add-ons",
  "state-copy": "copying the state to the S3 store",
  bootstrap: "waiting for bootstrap",
  nodes: "waiting for the nodes",
  size: "resizing its VM",
  load: "loading images",
};
const DELETING: Readonly<Record<string, string>> = {
  wipe: "wiping",
  removal: "deleting its VM",
  machine: "deleting its lab machine",
};
const GERUNDS: Readonly<Record<string, string>> = {
  create: "making",
  update: "changing",
  replace: "replacing",
  delete: "deleting",
};

export function stepReader(plans: readonly RunPlan[]): (metadata: StepEventMetadata) => ShownStep | undefined {
  const clusters = plans.filter(({ cluster }) => cluster);
  const hosts = new Map<string, string>(
    clusters.flatMap(({ cluster, hosts: names, stages }) => [
      [cluster, cluster] as const,
      ...[...names, ...stages.flat().flatMap(({ host }) => host ?? [])].map(
        (name) => [`${cluster}-${name}`, clusters.length > 1 ? `${cluster}/${name}` : name] as const,
      ),
    ]),
  );
  return ({ urn, type, op, old, new: next }) => {
    const [name, resource, isCommand] = [resourceName(urn), op === "delete" ? old : next, type.startsWith("command:")];
    if (!(op in GERUNDS) || !resource?.custom || /^(pulumi|tls):/.test(type)) return undefined;
    // A Command with nothing to run is only a record in the state.
    if (isCommand && resource.inputs[op === "delete" ? "delete" : "create"] === undefined) return undefined;
    // Names hold dashes, so the longest that begins the resource's name is its host.
    const words = name.split("-");
    const prefixes = words.map((_, index) => words.slice(0, -index - 1).join("-"));
    const prefix = urn.includes("slipway:index:") ? prefixes.find((each) => hosts.has(each)) : undefined;
    const [host, step] = [hosts.get(prefix ?? "") ?? "pulumi", prefix ? name.slice(prefix.length + 1) : name];
    if (isCommand && prefix)
      return {
        host,
        doing: op === "delete" ? (DELETING[step] ?? `deleting ${step}`) : (DOING[step] ?? `setting up ${step}`),
      };
    return {
      host,
      doing: step.startsWith("vm-") ? "making its VM" : `${GERUNDS[op]} ${type.split(":").at(-1)} ${step}`,
    };
  };
}
