import { whileDrained } from "../components/operations/calls";
import { runOperation, type Call } from "../core/steps/operation";
import { rebootVm } from "../components/machines/proxmox/actions";
import { Refusal, isControlPlaneOrEtcd, isNode, refuseIfAny, withRole, type Host } from "../core/config";
import { getterOf } from "../core/inspect/kubectl";
import { drainable, unmanagedPodProblems } from "../core/inspect/unmanaged-pods";
import { factsOf } from "../core/plan";
import { orderOf } from "../core/plan/order";
import { hostNamed, lookAt, withStack, type StackOptions } from "./stack";

const BOOT_SECONDS = 1200;

export async function reboot(names: string[], options: StackOptions): Promise<void> {
  await withStack(options, async (stack) => {
    const { cluster, record } = stack;
    const { machines } = cluster;
    const hosts = names.length > 0 ? [...new Set(names.map((name) => hostNamed(cluster, name)))] : cluster.hosts;
    const { inspections, operation } = await lookAt(stack);
    const isHealthy = ({ name }: Host): boolean => factsOf(inspections, name)?.healthy ?? false;
    // With one of them down already, the next reboot could be an outage.
    const controlPlanesAndEtcd = cluster.hosts.filter(isControlPlaneOrEtcd);
    const ailing = [...new Set([...controlPlanesAndEtcd, ...hosts])].filter((host) => !isHealthy(host));
    if (ailing.length > 0) {
      throw new Refusal(
        ailing.map(({ name }) => ({ where: name, what: "it is away or unhealthy", fix: "See slipway status" })),
      );
    }
    const drained = drainable(
      cluster,
      hosts.map(({ name }) => name),
    );
    const get = getterOf(cluster, inspections, (host) => operation.routes[host]);
    refuseIfAny(await unmanagedPodProblems(cluster, drained, inspections, get));

    const task = (host: Host): Call[] => {
      const call = (action: string): Call => ({
        host: host.name,
        script: "reboot",
        settings: { action, address: host.address },
      });
      const doing = `Rebooting ${host.name}`;
      const vmId = record?.nodes[host.name]?.vm?.vmId;
      // A VM takes a new size only when Proxmox restarts it, and not when it reboots by itself.
      const go =
        machines.provider === "proxmox" && vmId !== undefined
          ? [
              call("ready"),
              {
                host: host.name,
                doing,
                work: () => rebootVm({ access: machines, clusterId: operation.clusterId, host: host.name, vmId }),
              },
            ]
          : [{ ...call("go"), doing }];
      const work = [...go, { ...call("back"), patience: BOOT_SECONDS }];
      const from = withRole(cluster, "control-plane").find((other) => other !== host) ?? host;
      return isNode(host) ? whileDrained(cluster, from, host.name, work) : work;
    };
    const { waves } = orderOf(hosts, { maxUnavailable: cluster.upgrade.maxUnavailable, isLive: () => true, isHealthy });
    await runOperation({ ...operation, waves: waves.map((wave) => wave.map(task)) });
    console.log(`Rebooted ${hosts.map(({ name }) => name).join(", ")}.`);
  });
}
