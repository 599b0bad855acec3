import type { Versions } from "../config/versions";

export type Component = Exclude<keyof Versions, "calico" | "pause" | "addons">;

/** Where a bundle and the lab get their programs. Each method gives a folder that holds them under their usual names. */
export interface Source {
  readonly name: "upstream" | "registries";
  pulumi(): Promise<string>;
  kubernetesPlugin(): Promise<string>;
  /** None where the stand-in must serve. */
  proxmoxPlugin(): Promise<string[]>;
  crane(): Promise<string>;
  helm(): Promise<string>;
  programs(component: Component, version: string): Promise<string>;
}

export const CRANE_VERSION = "0.21.6";
export const HELM_VERSION = "3.19.0";
export const ARCHITECTURE = process.arch === "arm64" ? "arm64" : "amd64";
export const KUBERNETES_PROGRAMS = [
  ...["kube-apiserver", "kube-controller-manager", "kube-scheduler"],
  ...["kubeadm", "kubectl", "kubelet", "kube-proxy"],
];
