import { createHash } from "node:crypto";
import type { Facts } from "../plan";

export interface HostFile {
  readonly path: string;
  readonly content: string;
  /** As `stat` prints it. The default is 644, or 600 for a secret. */
  readonly mode?: string;
}

/** What a script is given. A list gives its key once for each item. */
export interface Payload {
  readonly settings?: Readonly<Record<string, string | readonly string[] | undefined>>;
  readonly files?: readonly HostFile[];
}

/**
 * etcd is bootstrapped, started from a restored snapshot (`seed`) or joined. A kubelet asks for new certificates
 * (`rejoin`). The bastion makes Ignition files, or learns that its cluster is past bootstrap.
 */
export type Action = "bootstrap" | "seed" | "join" | "rejoin" | "make" | "bootstrapped";

/** One script's run on one host, less its secrets. */
export interface StepSpec extends Payload {
  /** Names its resource and its record on the host. */
  readonly name: string;
  /** The script that it runs, if that has another name. */
  readonly script?: string;
  /**
   * What holds for this run only: an action, or a list such as the nodes that join. As a setting it would differ in the
   * next run, and Pulumi would show an update. So it is appended to the revision, which an intact host keeps.
   */
  readonly thisRun?: Action | readonly string[];
  /** Runs the step although nothing in it has changed. */
  readonly again?: boolean;
  /** For the plan: the files that the script makes or completes by itself, as they would be on this host. */
  readonly written?: (facts: Facts, secrets: Payload) => readonly HostFile[];
  /** For the plan: the flags of each static pod that the script has kubeadm write. */
  readonly staticPods?: Readonly<Record<string, readonly string[]>>;
}

export function sha256(...parts: readonly string[]): string {
  return createHash("sha256").update(parts.join("\0")).digest("hex");
}

export function argumentsOf({ settings = {}, files = [] }: Payload, defaultMode = "644"): string[] {
  return [
    ...Object.entries(settings).flatMap(([key, value = []]) => [value].flat().map((item) => `${key}=${item}`)),
    ...files.map(({ path, content, mode = defaultMode }) => `file ${mode} ${path}\n${content}`),
  ];
}
