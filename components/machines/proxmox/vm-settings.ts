import type { Host, Site } from "../../../core/config";
import { getsGuestAgent } from "../../../core/config/machines";
import type { Payload } from "../../../core/steps/spec";

/** For `vm.sh`. By default only new VMs get the agent's port, so the agent is installed only where that is there. */
export function vmStepSettings(cluster: Site, { vm }: Host): Payload["settings"] {
  if (vm === undefined) return {};
  const byDefault = getsGuestAgent(cluster, vm) ? "if-attached" : undefined;
  return { vm: "proxmox", "guest-agent": vm.guestAgent ? "always" : byDefault };
}
