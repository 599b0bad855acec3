/** A takeover is made of the cluster's own steps. The same steps then run again as resources, and find nothing left to do. */
import * as pulumi from "@pulumi/pulumi";
import { SNAPSHOT_DIRECTORY, withRole, type Host } from "../../../core/config";
import { apiServerPort } from "../../../core/config/endpoint";
import { takeoverWaves } from "../../../core/plan/takeover";
import { invocationOf, transportOf } from "../../../core/steps/invocation";
import type { Call, Waves } from "../../../core/steps/operation";
import { artifactsOf, downloadSettings } from "../../../core/supply/artifacts";
import type { Hosts } from "../../hosts";
import type { StepName } from "../../hosts/step";
import { dataOf } from "../etcd/render";
import { containerdRoot } from "../runtime/containerd";
import { POD_TREES } from "../runtime/render";

function partsOf({ plan }: Hosts, { roles }: Host): StepName[] {
  const isNode = roles.join() !== "etcd";
  const table: [boolean, StepName][] = [
    [roles.includes("etcd"), "etcd"],
    [isNode, "endpoint"],
    [isNode, "kubelet"],
    [roles.includes("control-plane"), "control-plane"],
    [isNode && plan.cluster.kubernetes.kubeProxy.mode !== "none", "kube-proxy"],
    [isNode, "runtime"],
  ];
  return table.flatMap(([applies, name]) => (applies ? name : []));
}

function callOn(hosts: Hosts, host: Host): pulumi.Output<Call> {
  const { plan } = hosts;
  const { cluster, versions } = plan;
  const names = partsOf(hosts, host);
  const parts = names.map((name) => {
    const step = hosts.steps.on(host, name);
    const invocation = invocationOf(plan, host, { ...step, again: true });
    const { command, input } = transportOf(plan, host, { user: "root" }, invocation);
    return hosts
      .secretsOf(step, invocation)
      .apply((secrets) => ({ [`run-${name}`]: command, [`input-${name}`]: input(secrets) }));
  });
  const settings = {
    ...{ part: names, address: host.address, port: String(apiServerPort(cluster)), data: dataOf(host) },
    directory: cluster.etcd.backup?.directory ?? SNAPSHOT_DIRECTORY,
    member: withRole(cluster, "etcd").map(({ address }) => `https://${address}:2380`),
    tree: names.includes("runtime") ? [containerdRoot(host), ...POD_TREES] : [],
    ...downloadSettings(cluster, [artifactsOf(versions).etcd]),
  };
  const invocation = invocationOf(plan, host, { name: "take-over", settings, again: true });
  const { command, input } = transportOf(plan, host, hosts.routeOf(host), invocation);
  const call = { host: host.name, command, doing: `Taking over ${host.name}` };
  return pulumi.all(parts).apply((known): Call => ({
    ...call,
    input: input({ settings: Object.assign({}, ...known) as Record<string, string> }),
  }));
}

export function takeoverCalls(hosts: Hosts, some: readonly Host[]): { waves: pulumi.Input<Waves>; summary: string[] } {
  const waves = takeoverWaves(hosts.plan, some);
  return {
    waves: pulumi.output(waves.map((wave) => wave.map((host) => [callOn(hosts, host)]))) as pulumi.Output<Waves>,
    summary: waves.flat().map(({ name }) => `Taking over ${name}`),
  };
}
