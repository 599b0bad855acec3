import type { remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Host } from "../../../core/config";
import { balancerOf, bastionOf, bootingAs, fullName } from "../../../core/config/openshift";
import { publicKeyOf } from "../../../core/inspect/login";
import { installSettings, type OpenShiftPlan } from "../../../core/plan/openshift";
import { operationCommand } from "../../hosts/operation-command";
import type { ClaimedHosts } from "../../hosts/claimed";
import type { OpenShiftBastion } from "../bastion";
import type { Served } from "../bastion/web";
import type { ProxmoxVMs } from "../../machines/proxmox";
import { isoUrl } from "../bastion/boot";
import type { Prerequisite } from "../../hosts/applied";
import { configureSecrets, configureStep } from "./configure";
import { extraManifests, installConfig, kubeconfigFor } from "./render";

export interface OpenShiftInstallArgs {
  readonly hosts: ClaimedHosts<OpenShiftPlan>;
  readonly bastion: OpenShiftBastion;
  /** The private key that opens the account `core` on every machine. */
  readonly sshKey: string;
  readonly vms?: ProxmoxVMs;
}

type Made = Omit<Served, "machines"> & { readonly password: string };

function resultOf<T>(step: remote.Command): pulumi.Output<T> {
  return step.stdout.apply((said) => JSON.parse(/^@slipway result (.*)$/m.exec(said)?.[1] ?? "") as T);
}

/** A step that runs again with the same revision leaves out what held only for its first run. */
const replaysOf = (...steps: readonly remote.Command[]): object[] =>
  steps.map(({ create, stdin }) => ({ command: create, input: stdin }));

/** From `install-config.yaml` to a cluster whose nodes have all joined. */
export class OpenShiftInstall extends pulumi.ComponentResource {
  readonly kubeconfig: pulumi.Output<string>;
  readonly kubeadminPassword: pulumi.Output<string>;
  /** Goes to the balancer's address, and resolves once this run's nodes have joined. */
  readonly directKubeconfig: pulumi.Output<string>;
  readonly ready: pulumi.Resource;

  constructor(
    private readonly prefix: string,
    private readonly args: OpenShiftInstallArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:OpenShiftInstall", prefix, {}, opts);
    const { hosts, bastion, vms } = args;
    const { cluster, machines } = hosts.plan;
    const made = resultOf<Made>(this.makeIgnition());
    const web = bastion.serve(
      made.apply((known) => ({
        ...known,
        kubeconfig: kubeconfigFor(cluster, known.kubeconfig, cluster.openshift.balancer?.api ?? "127.0.0.1"),
        machines: Object.fromEntries(machines),
      })),
    );
    const isoUrlOf = cluster.openshift.boot === "iso" ? (host: Host): string => isoUrl(cluster, host) : undefined;
    const boot = (hosts: readonly Host[], after: pulumi.CustomResource): pulumi.Resource[] =>
      vms?.boot(hosts, after, isoUrlOf) ?? [];
    const bootstrapped = this.bootstrap(web, boot(bootingAs(cluster, "bootstrap", "master"), web));
    const joined = this.join([bootstrapped, ...boot(bootingAs(cluster, "worker"), bootstrapped)]);
    const credentials = hosts.step(this, bastionOf(cluster), {
      name: "credentials",
      yieldsSecrets: true,
      after: [joined],
    });

    const kubeconfig = resultOf<Pick<Made, "kubeconfig">>(credentials).kubeconfig;
    this.kubeconfig = kubeconfig.apply((text) => kubeconfigFor(cluster, text));
    this.directKubeconfig = kubeconfig.apply((text) => kubeconfigFor(cluster, text, balancerOf(cluster).api));
    this.kubeadminPassword = made.apply(({ password }) => password.trim());
    this.ready = hosts.step(this, bastionOf(cluster), {
      ...configureStep(cluster),
      secrets: () => configureSecrets(cluster),
      after: [credentials, joined],
    });
    this.registerOutputs();
  }

  /** Drains the nodes that leave, and only then takes them out of the balancer and DNS. */
  retire(after: readonly Prerequisite[]): pulumi.Resource {
    const { hosts, bastion } = this.args;
    const { leavers } = hosts.plan;
    const summary = leavers.map(({ name }) => `Draining and deleting ${name}`);
    const order = { leavers, replays: replaysOf(bastion.balancer, bastion.dns) };
    return this.operation("leavers", summary, order, [this.ready, ...after]);
  }

  private makeIgnition(): remote.Command {
    const { hosts, bastion, sshKey } = this.args;
    const { cluster, clusterId, makesIgnition } = hosts.plan;
    return hosts.step(this, bastionOf(cluster), {
      name: "ignition",
      yieldsSecrets: true,
      ...(makesIgnition && { again: true, thisRun: "make" }),
      settings: {
        settings: JSON.stringify(installSettings(cluster, clusterId)),
        "masters-schedulable": String(cluster.openshift.mastersSchedulable),
      },
      secrets: () => ({
        settings: { "install-config": installConfig(cluster, publicKeyOf({ address: "", privateKey: sshKey })) },
        files: extraManifests(cluster),
      }),
      after: [bastion.tools, bastion.records],
    });
  }

  private bootstrap(web: remote.Command, booted: readonly pulumi.Resource[]): pulumi.CustomResource {
    const { hosts, bastion, vms } = this.args;
    const { cluster, isInstalled } = hosts.plan;
    const [{ name, address }] = bootingAs(cluster, "bootstrap") as [Host];
    const order = {
      machine: { name, address, vm: vms?.orderOf({ name }) },
      masters: bootingAs(cluster, "master").map(({ name, address }) => ({ name, address })),
      hasOwnBalancer: cluster.openshift.balancer !== undefined,
      replays: replaysOf(bastion.balancer, web),
    };
    const summary = isInstalled ? [] : ["Waiting for bootstrap", `Retiring ${name}`];
    return this.operation("bootstrap", summary, order, [web, ...booted]);
  }

  private join(after: readonly pulumi.Resource[]): pulumi.Resource {
    const { cluster, machines, joiners, renewers, isInstalled } = this.args.hosts.plan;
    const nodes = bootingAs(cluster, "master", "worker").map((host) => ({
      name: fullName(cluster, host),
      address: host.address,
      machine: machines.get(host.name),
      isJoining: joiners.includes(host.name),
      isRenewing: renewers.includes(host.name),
    }));
    const summary = [
      ...joiners.map((name) => `Letting ${name} in`),
      ...renewers.map((name) => `Approving the new certificates of ${name}`),
    ];
    return this.operation("nodes", summary, { nodes, finishesInstall: !isInstalled }, after);
  }

  private operation(
    name: string,
    summary: readonly string[],
    own: object,
    after: readonly Prerequisite[],
  ): pulumi.CustomResource {
    const { hosts, sshKey } = this.args;
    const { cluster, clusterId } = hosts.plan;
    const [bastion, { timeoutMinutes }] = [bastionOf(cluster), cluster.openshift];
    const order = {
      ...own,
      clusterId,
      sshKey,
      timeoutMinutes,
      bastion: bastion.name,
      route: hosts.pinnedRouteOf(bastion),
    };
    return operationCommand(`${this.prefix}-${name}`, { verb: `openshift-${name}`, summary, order, after }, this);
  }
}
