import { createHash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { runOperation, type Call, type Waves } from "../core/steps/operation";
import { dataOf } from "../components/kubernetes/etcd/render";
import { claimOf } from "../core/steps/claim";
import { Refusal, messageOf, nodesOf, refuse, withRole, type Host } from "../core/config";
import { inspectProxmox } from "../core/inspect/proxmox";
import { factsOf } from "../core/plan";
import { initialCluster } from "../core/plan/etcd";
import { ownershipProblem } from "../core/plan/ownership";
import { ownVms, withoutOldHostKeys } from "../core/plan/vm-ownership";
import { isWholeSnapshot, passphraseOf, readBackup, type PassphraseOptions } from "../core/supply/backup-file";
import { confirm } from "./confirm";
import { withPrivateFolder } from "./scratch";
import { lookAt, requireCluster, withStack, type Look, type Stack, type StackOptions } from "./stack";
import { fetchStoredSnapshot, isInStore } from "./store";

type Options = StackOptions & PassphraseOptions & { readonly yes?: boolean };

async function mentions(file: string, text: string): Promise<boolean> {
  let tail: Buffer = Buffer.alloc(0);
  for await (const chunk of createReadStream(file)) {
    tail = Buffer.concat([tail.subarray(-text.length), chunk as Buffer]);
    if (tail.includes(text)) return true;
  }
  return false;
}

/** Gives the path of a whole snapshot of this cluster, from a backup or from one of the hosts' own snapshots. */
async function verifiedSnapshot(file: string, clusterId: string, folder: string, options: Options): Promise<string> {
  const foreign = (): never =>
    refuse(
      file,
      `it is not of this stack's cluster, ${clusterId}`,
      "Give one that is, or use slipway adopt in an empty stack",
    );
  if (await isWholeSnapshot(file)) return (await mentions(file, `slipway-${clusterId}`)) ? file : foreign();
  const snapshot = join(folder, "snapshot");
  if ((await readBackup(file, passphraseOf(options), snapshot)).clusterId !== clusterId) foreign();
  return (await isWholeSnapshot(snapshot)) ? snapshot : refuse(file, "it holds no snapshot", "Give another backup");
}

async function upload(snapshot: string, hosts: readonly Host[], { operation }: Look): Promise<void> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(snapshot), hash);
  const carried = [{ path: snapshot, url: "own/snapshot.db", sum: hash.digest("hex") }];
  await runOperation({ ...operation, waves: [hosts.map(({ name }) => [{ host: name, carried }])] });
}

const on = (hosts: readonly Host[], action: string, doing?: string, more = {}): Call[][] =>
  hosts.map((host) => [
    {
      host: host.name,
      script: "restore",
      settings: { action, data: dataOf(host), address: host.address, ...more },
      doing: doing && `${doing} on ${host.name}`,
    },
  ]);

const stopControlPlanes = (hosts: readonly Host[]): Call[][] =>
  hosts.map(({ name }) => [
    { host: name, script: "stop-control-plane", doing: `Stopping the control plane on ${name}` },
  ]);

function restoreCalls(members: readonly Host[], controlPlanes: readonly Host[], nodes: readonly Host[]): Waves {
  const identity = { members: initialCluster(members), time: String(Math.floor(Date.now() / 1000)) };
  return [
    on(members, "unpack", "Unpacking the snapshot", identity),
    stopControlPlanes(controlPlanes),
    on(members, "stop"),
    on(members, "switch", "Setting the old data aside and starting etcd"),
    on(members, "await"),
    on(controlPlanes, "resume", "Starting the control plane"),
    on(nodes, "refresh"),
    on(controlPlanes.slice(0, 1), "dns", "Restarting CoreDNS"),
  ];
}

/** No host has etcd any more, and installing it is Pulumi's work. The snapshot waits for that on one host. */
async function leaveSeed(snapshot: string, host: Host, controlPlanes: readonly Host[], look: Look): Promise<void> {
  const { operation, inspections } = look;
  const route = operation.routes[host.name] ?? refuse(host.name, "there is no route to it", "Try again");
  const claim = claimOf({ clusterId: operation.clusterId, inspections }, host).on(route);
  await runOperation({ ...operation, waves: [[[{ host: host.name, ...claim }]]] });
  await upload(snapshot, [host], look);
  await runOperation({ ...operation, waves: [stopControlPlanes(controlPlanes), on([host], "seed")] });
  console.log(
    `No host has etcd installed, so the snapshot waits on ${host.name}. Run pulumi up to start etcd from it.`,
  );
}

/** The record still has the host keys of VMs that have been made again for this restore. */
async function withPresentVms(stack: Stack): Promise<Stack> {
  const { cluster, record } = stack;
  const { machines: proxmox } = cluster;
  if (proxmox.provider !== "proxmox" || record === undefined) return stack;
  try {
    const facts = await inspectProxmox(cluster, proxmox, record);
    const vms = ownVms({ facts, record, clusterId: record.clusterId });
    return { ...stack, record: withoutOldHostKeys(record, (host) => vms.get(host)?.instanceId) };
  } catch (error) {
    // VMs that answer are all that a restore needs.
    console.error(`warning: ${messageOf(error)}`);
    return stack;
  }
}

async function restoreFrom(snapshot: string, stack: Stack, options: Options): Promise<void> {
  const { cluster } = stack;
  const look = await lookAt(await withPresentVms(stack));
  const { inspections, operation } = look;
  const foreign = cluster.hosts.flatMap((host) => {
    const facts = factsOf(inspections, host.name);
    return (facts && ownershipProblem(host, facts, operation.clusterId)) ?? [];
  });
  if (foreign.length > 0) throw new Refusal(foreign);
  const having = (step: string, hosts: readonly Host[]): Host[] =>
    hosts.filter(({ name }) => factsOf(inspections, name)?.begunSteps.includes(step));
  const wanted = withRole(cluster, "etcd");
  const members = wanted.filter(({ name }) => factsOf(inspections, name)?.installed.etcd);
  const controlPlanes = having("control-plane", cluster.hosts);
  const first =
    wanted.find(({ name }) => factsOf(inspections, name)) ??
    refuse("etcd", "none of its hosts answers", "Bring one back");
  for (const [name, inspection] of inspections) {
    if (inspection.state === "unreachable") console.error(`warning: ${name} is left out: ${inspection.what}.`);
  }
  if (!options.yes) await confirm("restore", "The cluster goes back to the snapshot, and its API is away meanwhile.");

  if (members.length === 0) return leaveSeed(snapshot, first, controlPlanes, look);
  await upload(snapshot, members, look);
  await runOperation({
    ...operation,
    waves: restoreCalls(members, controlPlanes, having("kubelet", nodesOf(cluster))),
  });
  console.log("The cluster is restored. Run pulumi up to bring it in line with the stack file.");
}

export async function restore(file: string, options: Options): Promise<void> {
  if (!isInStore(file) && !(existsSync(file) && statSync(file).isFile()))
    refuse(file, "there is no such file", "Give a backup's path");
  await withStack(options, async (stack) => {
    if (stack.record === undefined)
      refuse(
        "the stack",
        "it has no cluster",
        `If its state was lost, run slipway adopt ${isInStore(file) ? "s3://BUCKET/PREFIX" : file} first`,
      );
    if (stack.cluster.etcd.external) refuse("slipway:etcd.external", "it is set", "Restore that etcd where it runs");
    const { clusterId } = requireCluster(stack).record;
    await withPrivateFolder(tmpdir(), async (folder) => {
      const local = isInStore(file) ? await fetchStoredSnapshot(file, stack, folder) : file;
      await restoreFrom(await verifiedSnapshot(local, clusterId, folder, options), stack, options);
    });
  });
}
