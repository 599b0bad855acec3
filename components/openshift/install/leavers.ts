import { withSessions } from "../../../core/inspect/ssh";
import type { OpenShiftPlan } from "../../../core/plan/openshift";
import { isReady, type KubeObject } from "../../applications/cluster/object";
import { BastionClient, type BastionOrder, type Replay } from "./bastion-client";

export interface LeaversOrder extends BastionOrder {
  readonly leavers: OpenShiftPlan["leavers"];
  /** The bastion's steps that have kept the leavers so far. */
  readonly replays: readonly Replay[];
}

const DRAIN = ["--ignore-daemonsets", "--delete-emptydir-data", "--force", "--timeout=10m"];

/** Drains and deletes the nodes that leave, one at a time, and then takes them out of the balancer and DNS. */
export async function retireNodes(order: LeaversOrder): Promise<void> {
  await withSessions(async (sessions) => {
    const bastion = new BastionClient(order, sessions);
    const listed = await bastion.list<KubeObject>("/api/v1/nodes");
    const present = order.leavers.flatMap((leaver) => {
      const node = listed.find(({ metadata }) => metadata.name === leaver.name);
      return node ? { ...leaver, isUp: isReady(node) } : [];
    });
    // Otherwise a pod could move from one node that leaves to the next.
    if (present.length > 1) await bastion.oc(["adm", "cordon", ...present.map(({ name }) => name)]);
    for (const { name, address, isVm, isUp } of present) {
      console.log(`Draining and deleting ${name}...`);
      // The pods of a node that is down never end, and go with their Node.
      await bastion.oc(["adm", "drain", name, ...DRAIN, ...(isUp ? [] : ["--skip-wait-for-delete-timeout=1"])]);
      await bastion.oc(["delete", "node", name]);
      if (!isVm) await bastion.powerOff(name, address);
    }
    await bastion.replay(order.replays);
  });
}
