import * as pulumi from "@pulumi/pulumi";
import type { Host } from "../../core/config";
import type { Invocation } from "../../core/steps/invocation";

export function warnOfDrift(host: Host, { name, drift }: Pick<Invocation, "name" | "drift">): void {
  for (const each of drift) void pulumi.log.warn(`${host.name}: ${each}. The step ${name} repairs it.`);
}
