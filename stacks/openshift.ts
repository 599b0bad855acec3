import * as pulumi from "@pulumi/pulumi";
import {
  ClaimedHosts,
  ClusterIdentity,
  InfraNodeMigration,
  KubeCluster,
  OpenShiftBastion,
  OpenShiftInstall,
} from "../components";
import { guardCommand, whenDone } from "../components/hosts/guard";
import { apiEndpointOf, noProxyOf } from "../components/openshift/install/render";
import { stackProblems } from "./checks";
import { refuseIfAny, type OpenShiftCluster } from "../core/config";
import { bastionOf, bootingAs, domainOf, fullName } from "../core/config/openshift";
import { inspect } from "../core/inspect";
import type { SiteRecord } from "../core/plan";
import { identityProblems } from "../core/plan/keys";
import { bastionFindings, openshiftRecord, planOpenShift } from "../core/plan/openshift";
import { withoutOldHostKeys } from "../core/plan/vm-ownership";
import { proxmoxProvider } from "./proxmox";
import { checkedRoutes, lastOutputs, nodesOutput, warn, type Nodes } from "./site";

export interface OpenShiftOutputs {
  readonly kubeconfig: pulumi.Output<string>;
  readonly kubeadminPassword: pulumi.Output<string>;
  readonly apiEndpoint: string;
  readonly consoleUrl: string;
  readonly nodes: Nodes;
  readonly sshPrivateKey: pulumi.Output<string>;
  readonly record: pulumi.Output<SiteRecord>;
}

export async function openshift(name: string, given: OpenShiftCluster): Promise<OpenShiftOutputs> {
  refuseIfAny(stackProblems(given));
  const identity = new ClusterIdentity(name);
  const [clusterId, sshKey, { last }] = await Promise.all([
    identity.clusterId(),
    identity.sshKey(),
    lastOutputs(name, "openshift"),
  ]);
  refuseIfAny(identityProblems(clusterId, last));
  const machines =
    given.machines.provider === "proxmox"
      ? await proxmoxProvider(name, given, { identity, clusterId, record: last })
      : undefined;
  const { cluster = given, absent = new Set<string>(), vms: vmPlan } = machines ?? {};
  const { inspections, routes } = await inspect(
    cluster,
    last && vmPlan ? withoutOldHostKeys(last, vmPlan.places) : last,
    absent,
  );
  const plan = planOpenShift({ cluster, clusterId, record: last, inspections, vms: vmPlan, now: Date.now() });
  warn([...(vmPlan?.warnings ?? []), ...plan.warnings]);

  const vms = machines?.declare();
  const checked = checkedRoutes({ cluster, absent }, vms?.ready, routes, (_, inspection) =>
    bastionFindings(cluster, clusterId, inspection),
  );
  const hosts = new ClaimedHosts(name, { plan, routes, machines: checked, noProxy: noProxyOf(cluster) });
  const bastion = new OpenShiftBastion(name, { hosts });
  const install = new OpenShiftInstall(name, { hosts, bastion, vms, sshKey });
  const moved = cluster.infra
    ? await new InfraNodeMigration(name, {
        cluster: new KubeCluster(name, {
          kubeconfig: install.directKubeconfig,
          identifier: clusterId,
          builtWith: identity,
        }),
        infra: cluster.infra,
        expected: {
          version: cluster.openshift.version,
          workers: bootingAs(cluster, "worker").map((host) => fullName(cluster, host)),
        },
      }).done
    : [];
  const done = guardCommand(name, plan, [install.ready, ...moved]);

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
