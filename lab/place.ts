import { statSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../core/steps/spec";
import { refuse } from "../core/config";
import { CACHE } from "../core/supply/cache";
import { living } from "./processes";
import type { Command } from "../core/supply/run";

/** Where one lab keeps its things. Each project folder has a lab of its own, unless `SLIPWAY_LAB` names one. */
export class Place {
  readonly folder: string;

  constructor(readonly id = process.env.SLIPWAY_LAB ?? sha256(process.cwd()).slice(0, 8)) {
    if (!/^\w[\w-]{0,31}$/.test(id))
      refuse("SLIPWAY_LAB", `"${id}" is not valid`, "Use up to 32 letters, digits and -");
    this.folder = join(CACHE, "labs", id);
  }

  path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  /** The mirror's process holds the lab's network namespace, so that no mount has to. */
  get network(): string | undefined {
    const pid = living(this.path("mirror.pid"));
    return pid === undefined ? undefined : `/proc/${pid}/ns/net`;
  }

  /** Whether this process runs in the lab's network. */
  get isEntered(): boolean {
    const { network } = this;
    return network !== undefined && statSync(network).ino === statSync("/proc/self/ns/net").ino;
  }

  inside(command: Command): Command {
    return [
      "nsenter",
      `--net=${this.network ?? refuse("the lab", "it is not open", "Use slipway lab shell")}`,
      ...command,
    ];
  }
}
