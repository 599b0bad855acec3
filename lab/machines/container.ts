import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../core/package";

/** In the kernel's order, so that each one's place is its bit. */
const CAPABILITIES = `CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
  NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT
  SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP
  MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE`.split(/\s+/);
/** These reach the kernel that the machines share. */
const WITHHELD = ["SYS_MODULE", "SYS_RAWIO", "SYS_TIME", "SYS_PACCT", "MAC_OVERRIDE", "MAC_ADMIN", "AUDIT_CONTROL"];

function capabilities(): string[] {
  const held = BigInt(`0x${/^CapBnd:\s*(\w+)/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1]}`);
  return CAPABILITIES.filter((name, bit) => (held >> BigInt(bit)) & 1n && !WITHHELD.includes(name)).map(
    (name) => `CAP_${name}`,
  );
}

export interface Container {
  readonly folder: string;
  readonly hostname: string;
  readonly cgroup: string;
  /** Where containerd keeps its data, which cannot be on the machine's overlay. */
  readonly dataPath: string;
  readonly plugArguments: readonly string[];
}

/** runc's `config.json` for one machine. */
export function containerConfig({ folder, hostname, cgroup, dataPath, plugArguments }: Container): object {
  const granted = capabilities();
  const mount = (destination: string, type: string, ...options: string[]): object => ({
    destination,
    type,
    source: type,
    options,
  });
  const kernelLog = { type: "c", major: 1, minor: 11 };
  return {
    ociVersion: "1.0.2",
    hostname,
    root: { path: "root" },
    process: {
      args: ["/bin/bash", "-c", readFileSync(packagePath("lab/machines/boot.sh"), "utf8")],
      env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "container=slipway-lab"],
      cwd: "/",
      user: { uid: 0, gid: 0 },
      capabilities: { bounding: granted, effective: granted, permitted: granted },
    },
    mounts: [
      mount("/proc", "proc"),
      mount("/dev", "tmpfs", "mode=755"),
      mount("/dev/pts", "devpts", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"),
      mount("/dev/shm", "tmpfs"),
      mount("/dev/mqueue", "mqueue"),
      mount("/sys", "sysfs", "ro"),
      mount("/sys/fs/cgroup", "cgroup", "rw"),
      mount("/run", "tmpfs", "mode=755"),
      { destination: dataPath, type: "bind", source: join(folder, "data"), options: ["rbind"] },
    ],
    hooks: {
      createRuntime: [
        {
          path: "/bin/bash",
          args: ["bash", packagePath("lab/machines/plug.sh"), ...plugArguments],
          env: [`PATH=${process.env.PATH}`],
        },
      ],
    },
    linux: {
      // On cgroup v1 a relative path keeps the machine under the caller's own limits. On v2 runc would put it in the
      // slice of the caller's desktop session, which may lack the cpu controller and is killed when the user logs out.
      cgroupsPath: existsSync("/sys/fs/cgroup/cgroup.controllers") ? `/${cgroup}` : cgroup,
      namespaces: ["pid", "ipc", "uts", "mount", "cgroup", "network"].map((type) => ({ type })),
      devices: [{ ...kernelLog, path: "/dev/kmsg", fileMode: 0o444 }],
      resources: {
        devices: [
          { allow: false, access: "rwm" },
          { ...kernelLog, allow: true, access: "r" },
        ],
      },
      readonlyPaths: ["/proc/sysrq-trigger"],
    },
  };
}
