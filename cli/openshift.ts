/** What `slipway status` and `slipway backup` do on an OpenShift stack. Both go through the bastion. */
import { once } from "node:events";
import { createWriteStream, mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { extract } from "tar";
import { messageOf, refuse, type Host, type OpenShiftCluster } from "../core/config";
import { bastionOf, bootingAs } from "../core/config/openshift";
import { hostRoute } from "../core/inspect";
import { listOn, readCluster } from "../core/inspect/openshift";
import { quote } from "../core/inspect/shell";
import { Session, withSession } from "../core/inspect/ssh";
import { healthOfOpenShift, type OpenShiftHealth } from "../core/plan/openshift-health";
import { isWholeSnapshot } from "../core/supply/backup-file";
import { requireCluster, type SiteStack } from "./stack";

export async function openshiftHealth(cluster: OpenShiftCluster, stack: SiteStack): Promise<OpenShiftHealth> {
  const route = await hostRoute(cluster, bastionOf(cluster), requireCluster(stack).record);
  const answer = await withSession(route, async (bastion) => ({
    ...(await readCluster(cluster, bastion, route)),
    operators: await listOn(bastion, route, "/apis/config.openshift.io/v1/clusteroperators"),
  })).catch((error: unknown) => `${bastionOf(cluster).name}: ${messageOf(error)}`);
  return healthOfOpenShift(cluster, answer);
}

/** The script is OpenShift's own. It writes a snapshot of etcd, and an archive of the static pods with their keys. */
const BACK_UP = `folder=$(mktemp -d "$PWD/slipway-backup.XXXXXX")
trap 'rm -rf "$folder"' EXIT
/usr/local/bin/cluster-backup.sh "$folder" >&2
tar --create --directory "$folder" .`;

async function backUpOn(bastion: Session, { address }: Host, privateKey: string, target: string): Promise<void> {
  const session = await Session.open({ host: address, port: 22, user: "core", privateKey }, bastion);
  try {
    const channel = await session.start(`sudo -n bash -ec ${quote(BACK_UP)}`);
    let code: number | null = null;
    channel.on("exit", (status: number | null) => (code = status));
    const [said] = await Promise.all([
      text(channel.stderr),
      once(channel, "close"),
      pipeline(channel, createWriteStream(target)),
    ]);
    if (code !== 0) throw new Error(said.trim().split("\n").at(-1) || "the connection broke");
  } finally {
    session.close();
  }
  const folder = mkdtempSync(`${target}-`);
  await extract({ file: target, cwd: folder, strict: true, preserveOwner: false });
  const [snapshot, pods] = ["snapshot_", "static_kuberesources_"].map((start) =>
    readdirSync(folder).find((name) => name.startsWith(start)),
  );
  if (!snapshot || !pods || !(await isWholeSnapshot(join(folder, snapshot))))
    throw new Error("its backup arrived damaged");
}

/** Leaves a tar archive of one control plane's backup at the target, whose folder must be private. */
export async function fetchClusterBackup(cluster: OpenShiftCluster, stack: SiteStack, target: string): Promise<void> {
  const route = await hostRoute(cluster, bastionOf(cluster), requireCluster(stack).record);
  await withSession(route, async (bastion) => {
    const failures: string[] = [];
    for (const host of bootingAs(cluster, "master")) {
      try {
        return await backUpOn(bastion, host, stack.sshPrivateKey ?? "", target);
      } catch (error) {
        failures.push(`${host.name}: ${messageOf(error)}`);
      }
    }
    refuse("the backup", `no control plane has made one (${failures.join("; ")})`, "See slipway status");
  });
}
