/** The runbook for OpenShift. Each stage is given those that it waits for. */
import * as pulumi from "@pulumi/pulumi";
import { ClaimedHosts, InfraNodeMigration, KubeCluster, OpenShiftBastion, OpenShiftInstall } from "../components";
import { removalsOf } from "../components/hosts/actions";
import { guardCommand, whenDone } from "../components/hosts/guard";
import { openshiftActions } from "../components/openshift/actions";
import { apiEndpointOf, noProxyOf } from "../components/openshift/install/render";
import { stackProblems } from "./checks";
import { refuseIfAny, type OpenShiftCluster } from "../core/config";
import { bastionOf, bootingAs, domainOf, fullName } from "../core/config/openshift";
import { liveCluster } from "../core/inspect/openshift";
import type { SiteRecord } from "../core/plan";
import { bastionFindings, openshiftRecord, planOpenShift } from "../core/plan/openshift";
import { vmActions } from "../core/plan/operation-actions";
import { announce } from "./announce";
import { checkedRoutes, inspectHosts } from "./inspection";
import { recall } from "./last-run";
import { proxmoxProvider } from "./proxmox";
import { nodesOutput, warn, type Context, type NodeList } from "./site";

export interface OpenShiftOutputs {
  readonly kubeconfig: pulumi.Output<string>;
  readonly kubeadminPassword: pulumi.Output<string>;
  readonly apiEndpoint: string;
  readonly consoleUrl: string;
  readonly nodes: NodeList;
  readonly sshPrivateKey: pulumi.Output<string>;
  readonly record: pulumi.Output<SiteRecord>;
}

export async function openshift(
  name: string,
  given: OpenShiftCluster,
  context: Context = {},
): Promise<OpenShiftOutputs> {
  // 1. Load the last run's record.
  refuseIfAny(stackProblems(given));
  const known = await recall(name, given, "openshift", context);
  const { identity, clusterId, record: last, opts } = known;
  const sshKey = await identity.sshKey();

  // 2. Ask Proxmox which VMs exist, inspect the bastion and the cluster, plan, and say what the run will do.
  const machines = given.machines.provider === "proxmox" ? await proxmoxProvider(name, given, known) : undefined;
  const { cluster = given, absent = new Set<string>(), vms: vmPlan } = machines ?? {};
  const { inspections, routes } = await inspectHosts({ cluster, absent, vms: vmPlan }, last, context);
  const live = last && (await liveCluster(cluster, inspections, routes));
  const plan = planOpenShift({ cluster, clusterId, record: last, inspections, vms: vmPlan, live, now: Date.now() });
  warn([...(vmPlan?.warnings ?? []), ...plan.warnings]);
  const { stages, ...rest } = await openshiftActions(name, plan);
  announce(name, {
    ...rest,
    hosts: cluster.hosts.map((host) => host.name),
    stages: [vmActions(vmPlan), ...stages, await removalsOf(name, plan, vmPlan)],
  });

  // 3. Make the bastion, claim it, and start its DNS and balancer.
  const vms = machines?.declare();
  const checked = checkedRoutes({ cluster, absent }, vms?.ready, routes, (_, inspection) =>
    bastionFindings(cluster, clusterId, inspection),
  );
  const hosts = new ClaimedHosts(
    name,
    { plan, routes, machines: checked, sourcesOf: context.sourcesOf, noProxy: noProxyOf(cluster) },
    opts,
  );
  const bastion = new OpenShiftBastion(name, { hosts }, opts);

  // 4. Boot the machines, wait for bootstrap, let the nodes in, and set up logins and storage.
  const install = new OpenShiftInstall(name, { hosts, bastion, vms, sshKey }, opts);

  // 5. Move the routers, the registry and monitoring to the infra nodes.
  const moved = cluster.infra
    ? await new InfraNodeMigration(
        name,
        {
          cluster: new KubeCluster(
            name,
            {
              kubeconfig: install.directKubeconfig,
              identifier: clusterId,
              builtWith: identity,
            },
            opts,
          ),
          infra: cluster.infra,
          leavers: plan.leavers.map((leaver) => leaver.name),
          expected: {
            version: cluster.openshift.version,
            workers: bootingAs(cluster, "worker").map((host) => fullName(cluster, host)),
          },
        },
        opts,
      ).done
    : [];

  // 6. Drain the nodes that leave, now that their pods have somewhere to go.
  const done = guardCommand(name, plan, [install.ready, ...moved, install.retire(moved)], opts);

  return {
    kubeconfig: pulumi.secret(install.kubeconfig),
    kubeadminPassword: pulumi.secret(install.kubeadminPassword),
    apiEndpoint: apiEndpointOf(cluster),
    consoleUrl: `https://console-openshift-console.apps.${domainOf(cluster)}`,
    nodes: nodesOutput(cluster),
    sshPrivateKey: pulumi.secret(sshKey),
    record: pulumi
      .all([hosts.pinnedRouteOf(bastionOf(cluster)), whenDone(done)])
      .apply(([{ hostKey = "", proxy }]) => openshiftRecord(plan, { hostKey, jumpKey: proxy?.hostKey }, vmPlan)),
  };
}
