import type { Cluster } from "./cluster";
import { pairsOf } from "./extra-args";

/** The flags that name a file which the program reads. Those that name a log or another output end otherwise. */
const READS_FILE = /(file|config|kubeconfig|-certificate|-certificate-authority|-client-key)$/;

export interface FlagFile {
  /** The stack key of the flag. */
  readonly key: string;
  readonly path: string;
}

/** The files that the user's own flags expect on every control plane. */
export function flagFilesOf({ kubernetes }: Cluster): FlagFile[] {
  return (["apiServer", "controllerManager", "scheduler"] as const).flatMap((program) =>
    pairsOf(kubernetes[program].extraArgs)
      .filter(([name, value]) => READS_FILE.test(name) && name !== "log-file" && /^\/[^,]*$/.test(value))
      .map(([name, path]) => ({ key: `slipway:kubernetes.${program}.extraArgs.${name}`, path })),
  );
}
