import { needPackages } from "../../../lab/supply/needs";
import { succeed } from "../project";

const OVMF = "/usr/share/ovmf/OVMF.fd";
let count = 0;

/** Boots a real guest with no disk on the lab's bridge. `said` grows with its console. */
export async function bootGuest(bench, firmware, mac, ...more) {
  await needPackages({ "qemu-system-x86_64": "qemu-system-x86", [OVMF]: "ovmf", "/usr/lib/ipxe/qemu": "ipxe-qemu" });
  const tap = `guest${count++}`;
  await succeed(
    bench.run(["ip", "-batch", "-"], { input: `tuntap add ${tap} mode tap\nlink set ${tap} master lab up\n` }),
  );
  // Under UEFI the card has no ROM, so the firmware's own PXE must fetch iPXE by TFTP.
  const own = firmware === "uefi" ? `,romfile= -bios ${OVMF} -device virtio-rng-pci` : "";
  const line = `qemu-system-x86_64 -accel tcg -m 512 -nographic -no-reboot -netdev tap,id=n,ifname=${tap},script=no,downscript=no
    -device virtio-net-pci,netdev=n,mac=${mac},bootindex=1${own}`;
  const { child, result } = bench.launch([...line.split(/\s+/), ...more]);
  bench.started.push(child);
  return Object.assign(result, { stop: () => child.kill() });
}
