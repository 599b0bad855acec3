import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { randomBytes } from "node:crypto";
import { dirname, join } from "node:path";
import { IPv4 } from "ipaddr.js";
import type { Place } from "../place";
import { end, living, remember, startDetached, until } from "../processes";
import { run, type Command } from "../../core/supply/run";
import { SYSTEM } from "../supply/system";
import { containerConfig } from "./container";
import { packagePath } from "../../core/package";

/** The stdin of a machine's resource. */
export interface MachineOrder {
  readonly name: string;
  readonly address: string;
  readonly prefixLength: number;
  readonly gateway: string;
  readonly dns: readonly string[];
  readonly dataDir?: string;
  readonly macAddress?: string;
  /** The stack that made it, and that alone may remove it. */
  readonly owner: string;
  /** Changes when a machine that has gone must be made again. */
  readonly revision: string;
}

/** One systemd machine with sshd: a runc container on an overlay of the lab's Debian. */
export class Machine {
  readonly folder: string;

  constructor(
    private readonly place: Place,
    readonly address: string,
  ) {
    this.folder = place.path("machines", address);
  }

  static all(place: Place): Machine[] {
    const folder = place.path("machines");
    return existsSync(folder) ? readdirSync(folder).map((address) => new Machine(place, address)) : [];
  }

  get order(): MachineOrder | undefined {
    const file = this.path("order.json");
    return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as MachineOrder) : undefined;
  }

  /** Its cable's end on the lab's bridge. */
  get port(): string {
    return `m${this.bytes.join("")}`;
  }

  /** One whose making was cut off is still to be made. */
  get exists(): boolean {
    return existsSync(this.path("booted"));
  }

  get isRunning(): boolean {
    return living(this.path("supervisor.pid")) !== undefined;
  }

  /** A command that runs in the machine as root, with no help from its network. */
  exec(...command: string[]): Command {
    return this.runc("exec", "machine", ...command);
  }

  /** @param files Laid over the lab's own before its first boot, by path. */
  async create(order: MachineOrder, files: Readonly<Record<string, string>> = {}): Promise<void> {
    const owner = this.order?.owner ?? order.owner;
    if (owner !== order.owner)
      throw new Error(`${order.name}: the stack ${owner} has a lab machine at ${this.address}`);
    if (this.order === undefined) {
      for (const name of ["work", "root", "data"]) mkdirSync(this.path(name), { recursive: true });
      this.furnish(order, files);
    }
    writeFileSync(this.path("order.json"), JSON.stringify(order));
    await this.start();
    writeFileSync(this.path("booted"), "");
  }

  async start(): Promise<void> {
    const { order } = this;
    if (order === undefined) return;
    if (!this.isRunning) {
      await this.stop();
      const config = containerConfig({
        folder: this.folder,
        hostname: order.name,
        cgroup: `slipway-${this.place.id}-${this.port}`,
        dataPath: order.dataDir ?? "/var/lib/containerd",
        plugArguments: [
          this.port,
          this.address,
          `${order.prefixLength}`,
          order.gateway,
          order.macAddress ?? ["02:00", ...this.bytes].join(":"),
        ],
      });
      writeFileSync(this.path("config.json"), JSON.stringify(config));
      const supervise = [
        "bash",
        packagePath("lab/machines/supervise.sh"),
        this.place.path("runc"),
        join(SYSTEM, "root"),
        this.folder,
      ];
      const pid = startDetached(this.place.inside(["unshare", "--mount", ...supervise]), this.path("log"));
      remember(this.path("supervisor.pid"), pid);
    }
    const knock = this.place.inside(["timeout", "2", "bash", "-c", 'read -r <"/dev/tcp/$0/22"', this.address]);
    const answers = (): Promise<boolean> =>
      run(knock).then(
        () => true,
        () => false,
      );
    if (!(await until(90, async () => !this.isRunning || (await answers()))) || !this.isRunning) {
      throw new Error(
        `The lab machine ${order.name} did not start:\n${readFileSync(this.path("log"), "utf8").slice(-2000)}`,
      );
    }
  }

  /** Cuts its power. Its disk stays. */
  async stop(): Promise<void> {
    await end(this.path("supervisor.pid"));
    const state = this.path("runc", "machine");
    // The runc that ran the machine deletes it too, once it has been killed, so either may find it half gone.
    let failure: unknown;
    const remove = (): Promise<unknown> =>
      run(this.runc("delete", "--force", "machine")).catch((error) => (failure = error));
    if (!(await until(60, async () => !existsSync(state) || void (await remove())))) throw failure;
  }

  async remove(): Promise<void> {
    await this.stop();
    for (const name of ["booted", "order.json"]) rmSync(this.path(name), { force: true });
    await run(["rm", "-rf", "--one-file-system", this.folder]);
  }

  private get bytes(): string[] {
    return IPv4.parse(this.address).octets.map((octet) => octet.toString(16).padStart(2, "0"));
  }

  private path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  private runc(...values: string[]): Command {
    return [this.place.path("runc"), "--root", this.path("runc"), ...values];
  }

  private furnish({ name, dns, gateway }: MachineOrder, more: Readonly<Record<string, string>>): void {
    const ofLab = (file: string): string => readFileSync(this.place.path(file), "utf8");
    const files = {
      "etc/hostname": `${name}\n`,
      "etc/hosts": `127.0.0.1 localhost\n127.0.1.1 ${name}\n`,
      "etc/machine-id": `${randomBytes(16).toString("hex")}\n`,
      "etc/resolv.conf": (dns.length > 0 ? dns : [gateway]).map((server) => `nameserver ${server}\n`).join(""),
      "etc/ssh/ssh_host_ed25519_key": ofLab("host-key"),
      "root/.ssh/authorized_keys": ofLab("key.pub"),
      ...more,
    };
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path("upper", path)), { recursive: true });
      writeFileSync(this.path("upper", path), content, { mode: path.includes("ssh") ? 0o600 : 0o644 });
    }
  }
}
