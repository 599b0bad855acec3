import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { BuiltCluster, Host } from "../config";
import type { Inspection } from "../plan";
import { inspectHost } from ".";
import { LoginError, type Route } from "./login";
import { withSession, withSessions } from "./ssh";

const BOOT_SECONDS = 600;
const OTHER_MACHINE = 9;
/** cloud-init's verdict is left aside: it fails on a mere deprecation, and the inspection tells if the host is fit. */
const AWAIT_CLOUD_INIT = `grep -qi "$1" /sys/class/net/*/address || exit ${OTHER_MACHINE}
! command -v cloud-init || timeout ${BOOT_SECONDS} cloud-init status --wait
exit 0`;

/** Tells whether sshd answers there, and sends nothing. A firewall may accept a connection for an empty address, so only a banner counts. */
export async function answersSsh(address: string): Promise<boolean> {
  const socket = connect(22, address);
  const [banner] = await once(socket, "data", { signal: AbortSignal.timeout(2000) }).catch(() => []);
  socket.destroy();
  return String(banner).includes("SSH-");
}

/** A new machine first does not answer, and may then reject the login until cloud-init has made the account. */
export async function inspectOnceBooted(cluster: BuiltCluster, host: Host, route: Route): Promise<Inspection> {
  const deadline = Date.now() + BOOT_SECONDS * 1000;
  const values = [host.vm?.macAddress ?? ""];
  while (Date.now() < deadline) {
    try {
      const { code } = await withSession(route, (session) => session.runScript(route, AWAIT_CLOUD_INIT, values));
      if (code === OTHER_MACHINE) {
        const what = `another machine than its new VM answers at ${route.host}`;
        return { state: "unreachable", refused: true, what, fix: "Delete the VM in Proxmox, and use a free address" };
      }
      if (code !== undefined) break;
    } catch (error) {
      // sshd shuts out a client that is rejected too often.
      await sleep(error instanceof LoginError ? 6000 : 1000);
    }
  }
  const inspection = await withSessions((sessions) => inspectHost(cluster, host, route, sessions));
  if (!host.vm || inspection.state !== "unreachable" || inspection.refused) return inspection;
  const fix = `Open the VM's console in Proxmox. If it has booted, check its bridge, VLAN and gateway. If not, its system may need a newer vm.cpuType than ${host.vm.cpuType}: RHEL 10 needs x86-64-v3`;
  return { ...inspection, fix };
}
