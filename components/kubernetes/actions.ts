/** The plan of a Kubernetes cluster: its steps and operations in the order of the runbook. Nothing is declared here. */
import { isControlPlaneOrEtcd, nodesOf, withRole, type Host } from "../../core/config";
import { factsOf, hasBegun, orderFor, type Plan } from "../../core/plan";
import { withoutRepeats, type Action, type RunPlan } from "../../core/plan/actions";
import { ROTATION, drainActions, prologueActions, retirementActions } from "../../core/plan/operation-actions";
import { apiDuring } from "../../core/plan/outage";
import { sha256 } from "../../core/steps/spec";
import { noProxy } from "../../core/supply/artifacts";
import { IDLE_DELETES, actionsOfStep, notesOnDeletes, repairsOf } from "../hosts/actions";
import type { ClusterSteps, Step } from "../hosts/step";
import { approverStep } from "./kubelets/render";
import { calicoStep } from "./network/calico/render";
import { accessStep } from "./network/flannel/render";
import { dnsStep } from "./services/coredns";

const LEASES = "A kube-controller-manager or kube-scheduler whose API server is away for 10 s restarts by itself.";

const arrow = (old: string | undefined, wanted: string): string | undefined =>
  old === undefined || old === wanted ? undefined : `${old} -> ${wanted}`;

/** A host that was away, or a run that failed, has left other versions than the record's. */
function versionChange({ versions, inspections, record }: Plan, { name }: Host, program: string): string | undefined {
  const { installed, immutable } = factsOf(inspections, name) ?? {};
  if (program === "etcd" || program === "containerd") return arrow(installed?.[program], versions[program]);
  if (program === "flanneld") return arrow(record?.versions.flannel, versions.flannel);
  const ofNode = arrow(installed?.kubernetes, versions.kubernetes);
  if (program === "kubelet") return ofNode;
  if (program === "kube-proxy") return ofNode ?? arrow(record?.versions.kubernetes, versions.kubernetes);
  return arrow(immutable?.versions.kubernetes, versions.kubernetes);
}

function installOf({ inspections, isBootstrapped, cluster }: Plan, { name: host, roles }: Host): Action {
  const isLab = inspections.get(host)?.state === "absent" && cluster.machines.provider === "lab";
  return {
    action: "install",
    host,
    reason: `${isBootstrapped ? "joins " : ""}as ${roles.join(", ")}${isLab ? ", on a new lab machine" : ""}`,
  };
}

/** A kubelet is also restarted to make it ask for certificates, with no change to its files. */
function rejoinOf({ inspections, rotation }: Plan, host: Host, step: Step): Action[] {
  const facts = factsOf(inspections, host.name);
  const reason =
    (step.name === "kubelet" && rotation?.switched === false && ROTATION) ||
    (step.thisRun === "rejoin" && "its certificates have expired") ||
    (step.name === "prompt" && step.again && !facts?.joined && "it has yet to join");
  return reason && facts?.units["kubelet.service"]
    ? [{ action: "restart", host: host.name, unit: "kubelet", reason }]
    : [];
}

export async function kubernetesActions(
  name: string,
  plan: Plan,
  steps: ClusterSteps,
): Promise<Pick<RunPlan, "stages" | "api" | "notes">> {
  const { cluster, inspections, versions, upgrade, rotation, record } = plan;
  const { method, cni } = cluster.kubernetes;
  const site = { plan, noProxy: noProxy(cluster) };
  const isNew = (host: Host): boolean =>
    inspections.get(host.name)?.state !== "unreachable" &&
    !["runtime", "etcd"].some((step) => hasBegun(plan, host, step));
  const [controlPlanes, members, nodes] = [
    withRole(cluster, "control-plane"),
    withRole(cluster, "etcd"),
    nodesOf(cluster),
  ];
  const resources = new Set(["etcd-ready", ...nodes.map((host) => `${host.name}-images`)]);

  const ofStep = async (host: Host, step: Step): Promise<Action[]> => {
    if (isNew(host)) return [];
    const actions = await actionsOfStep(site, host, step, {
      versionChange: (program) => versionChange(plan, host, program),
    });
    const rejoins = rejoinOf(plan, host, step);
    const isRotated = ({ action }: Action): boolean =>
      rotation !== undefined && step.keyed !== undefined && action === "restart";
    return [...rejoins, ...actions.filter(({ action }) => action !== "update" || rejoins.length === 0)].map((each) =>
      isRotated(each)
        ? {
            ...each,
            reason: each.reason.replace(
              /(new certificates|a new kubeconfig)(; (new certificates|a new kubeconfig))?/,
              ROTATION,
            ),
          }
        : each,
    );
  };
  const inWaves = async (
    hosts: readonly Host[],
    step: string,
    of: (host: Host) => Promise<Action[]>,
  ): Promise<Action[]> => {
    const { free, waves } = orderFor(plan, hosts, step);
    const pending = [free, ...waves].flatMap((some, wave) =>
      some.map(async (host) => (await of(host)).map((each) => ({ ...each, wave }))),
    );
    return (await Promise.all(pending)).flat();
  };
  const rollOut = (hosts: readonly Host[], step: string, stepOf: (host: Host) => Step): Promise<Action[]> => {
    for (const host of hosts) resources.add(`${host.name}-${step}`);
    return inWaves(hosts, step, (host) => ofStep(host, stepOf(host)));
  };
  const roll = (hosts: readonly Host[], step: Parameters<ClusterSteps["on"]>[1]): Promise<Action[]> =>
    rollOut(hosts, step, (host) => steps.on(host, step));
  /** @param rolled The workload whose pods the step replaces, and why. */
  const once = async (step: Step, rolled?: Pick<Action, "unit" | "reason">): Promise<Action[]> => {
    resources.add(step.name);
    const actions = await ofStep(controlPlanes[0] as Host, step);
    const applied: Action[] = actions.length > 0 && rolled ? [{ action: "apply", ...rolled }] : [];
    return [...applied, ...actions.filter(({ action }) => action !== "update" || applied.length === 0)];
  };
  const ofNode = async (host: Host): Promise<Action[]> => {
    resources.add(`${host.name}-node`);
    if (isNew(host)) return [installOf(plan, host)];
    const own = await Promise.all(steps.ofNode(host).map((step) => ofStep(host, step)));
    return [...own.flat(), ...["images", "registry"].flatMap((step) => repairsOf(plan, host, step))];
  };
  const ofUpgrade = async (host: Host): Promise<Action[]> => {
    const own = await Promise.all((["runtime", "kubelet"] as const).map((step) => ofStep(host, steps.on(host, step))));
    const isReplaced = ({ unit = "" }: Action): boolean =>
      ["containerd", "kubelet"].includes(unit) && Boolean(versionChange(plan, host, unit));
    return [...drainActions(plan, host.name), ...own.flat().filter(isReplaced)];
  };

  const dns = dnsStep(plan);
  const hasNewDns = dns.files?.some(({ path, content }) => {
    const found = factsOf(inspections, controlPlanes[0]?.name ?? "")?.files[path];
    return found !== undefined && (found.recordedSum ?? found.sum) !== sha256(content);
  });
  const coreDns = {
    unit: "CoreDNS",
    reason: arrow(record?.versions.coredns, versions.coredns) ?? "its settings or replicas change",
  };
  const calico = {
    unit: "Calico",
    reason: arrow(record?.versions.calico, versions.calico) ?? "its pods restart if its settings have changed",
  };
  const isBehind = (host: Host): boolean => upgrade.nodes.includes(host.name);
  const startKubelets = (hosts: readonly Host[]): Promise<Action[]>[] => [
    roll(hosts, "runtime"),
    ...(method === "kubeadm" ? [roll(hosts, "kubelet")] : []),
  ];
  const stages = withoutRepeats(
    await Promise.all([
      cluster.hosts.flatMap((host) => ["claim", "binaries"].flatMap((step) => repairsOf(plan, host, step))),
      prologueActions(plan),
      roll(cluster.hosts, "prepare").then((actions) => actions.map((each) => ({ ...each, wave: 0 }))),
      cluster.hosts.filter((host) => isNew(host) && isControlPlaneOrEtcd(host)).map((host) => installOf(plan, host)),
      roll(members, "etcd"),
      roll(controlPlanes, "endpoint"),
      ...startKubelets(controlPlanes.filter((host) => !isBehind(host))),
      roll(controlPlanes, "control-plane"),
      inWaves(nodes.filter(isBehind), "kubelet", ofUpgrade),
      ...startKubelets(controlPlanes.filter(isBehind)),
      once(steps.on(controlPlanes[0] as Host, "admit")),
      { flannel: () => once(accessStep()), calico: () => once(calicoStep(cluster, versions), calico), none: () => [] }[
        cni
      ](),
      inWaves(nodes, "kubelet", ofNode),
      rotation?.switched === false
        ? [{ action: "restart", unit: "pods that mount the CA", reason: ROTATION } as const]
        : [],
      rollOut(controlPlanes, "approver", approverStep),
      once(steps.on(controlPlanes[0] as Host, "join")),
      once(dns, hasNewDns ? coreDns : undefined),
      retirementActions(plan),
    ]),
  );

  const restartedOn = (unit: string): (string | undefined)[] =>
    stages.flat().flatMap((each) => (each.action === "restart" && each.unit === unit ? [each.host] : []));
  const mayLoseLease = restartedOn("kube-apiserver").some((host) => !restartedOn("kube-scheduler").includes(host));
  return {
    stages,
    api: apiDuring(plan, stages.flat()),
    notes: [
      ...(rotation?.switched === false
        ? ["A rotation has three passes, so each of these programs restarts up to three times."]
        : []),
      ...(mayLoseLease ? [LEASES] : []),
      ...(rotation ? [IDLE_DELETES] : await notesOnDeletes(name, resources)),
    ],
  };
}
