/** Which of the user's files each of Slipway's programs reads. Such a file is written, tried and rolled back with its program. */
import { isNode, type Cluster, type Flags, type GivenFile, type Host } from "./cluster";
import { pairsOf } from "./extra-args";

const PROGRAMS = {
  etcd: (cluster: Cluster, { roles }: Host) => roles.includes("etcd") && cluster.etcd.extraArgs,
  "kube-apiserver": ({ kubernetes }: Cluster, { roles }: Host) =>
    roles.includes("control-plane") && kubernetes.apiServer.extraArgs,
  "kube-controller-manager": ({ kubernetes }: Cluster, { roles }: Host) =>
    roles.includes("control-plane") && kubernetes.controllerManager.extraArgs,
  "kube-scheduler": ({ kubernetes }: Cluster, { roles }: Host) =>
    roles.includes("control-plane") && kubernetes.scheduler.extraArgs,
  kubelet: (_: Cluster, host: Host) => isNode(host) && host.kubeletArgs,
  containerd: (_: Cluster, host: Host) => isNode(host) && {},
  "kube-proxy": ({ kubernetes }: Cluster, host: Host) => isNode(host) && kubernetes.kubeProxy.mode !== "none" && {},
} satisfies Record<string, (cluster: Cluster, host: Host) => Flags | false>;

export type OwnProgram = keyof typeof PROGRAMS;

export const isOwnProgram = (name: string): name is OwnProgram => Object.hasOwn(PROGRAMS, name);

/** Those that have the program under `restart`, and those that one of its flags names. */
export function filesReadBy(cluster: Cluster, host: Host, program: OwnProgram): GivenFile[] {
  const flags = PROGRAMS[program](cluster, host);
  if (flags === false) return [];
  const values = pairsOf(flags).map(([, value]) => value);
  return host.settings.files.filter(({ path, restart }) => restart.includes(program) || values.includes(path));
}

/** Those that the `host` step writes: the ones that no program of Slipway's reads, and the ones that another service does too. */
export function filesOfHostStep(cluster: Cluster, host: Host): GivenFile[] {
  const read = Object.keys(PROGRAMS).flatMap((program) => filesReadBy(cluster, host, program as OwnProgram));
  return host.settings.files
    .map((file) => ({ ...file, restart: file.restart.filter((name) => !isOwnProgram(name)) }))
    .filter(({ path, restart }) => restart.length > 0 || !read.some((file) => file.path === path));
}
