import { stringify } from "yaml";
import type { HostFile } from "./spec";

/** Kubernetes reads YAML 1.1, in which an unquoted `no` or `1_000` is not text. */
export function toYaml(value: unknown): string {
  return stringify(value, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 });
}

export function objectsFile(name: string, objects: readonly object[]): HostFile {
  return { path: `/etc/kubernetes/slipway/${name}.yaml`, content: objects.map(toYaml).join("---\n") };
}
