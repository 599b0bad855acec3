import type { Addon } from "./addon";

export const runtimeClasses: Addon = {
  name: "runtime-classes",
  title: "the RuntimeClasses",
  key: "containerd.runtimes",
  isOn: ({ containerd }) => Object.keys(containerd.runtimes).length > 0,
  version: { default: "" },
  objects: ({ containerd }) =>
    Object.entries(containerd.runtimes).map(([name, { nodeSelector }]) => ({
      apiVersion: "node.k8s.io/v1",
      kind: "RuntimeClass",
      metadata: { name },
      handler: name,
      ...(Object.keys(nodeSelector).length > 0 && { scheduling: { nodeSelector } }),
    })),
};
