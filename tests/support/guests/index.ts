import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import { stringify } from "yaml";
import { overlay } from "../../../core/config/overlay";
import { stockOf } from "../../../lab/supply/stock";
import { Bench, eventually, gatewayOf } from "../bench";
import { attempt, succeed } from "../project";
import { guestSupplies } from "./supply";

export const NEWEST = "1.37.2";
const USER = "debian";
const SSH = ["ssh", "-qF", "/dev/null", "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"];

/** A bench whose hosts may be guests: Debian 13 on User-Mode Linux, first booted by cloud-init. */
export class GuestBench extends Bench {
  /** By address. */
  guests = new Map();

  /** @param kernelArguments Later ones win, so these may also give `mem`. */
  async makeGuests(hosts, ...kernelArguments) {
    await Promise.all(
      Object.entries(hosts).map(async ([name, address]) => {
        const { mac, repository } = await this.addGuest(name, address);
        await this.writeCloudInit(address, this.cloudInit(name, address, mac, repository));
        await this.boot(address, ...kernelArguments);
        await this.on(address, "cloud-init status --wait || (($? == 2))");
      }),
    );
  }

  /** The first call on a machine builds the kernel and the image, which takes minutes. */
  supply() {
    return (this.supplies ??= guestSupplies());
  }

  /** Gives a guest its copy of the image. */
  async addGuest(name, address, mac = undefined) {
    const { kernel, disk, packages } = await this.supply();
    const repository = basename(dirname(packages));
    const served = join(stockOf("registries"), repository);
    if (!existsSync(served)) symlinkSync(packages, served);
    const folder = this.place.path("guests", name);
    const last = Number(address.split(".")[3]).toString(16).padStart(2, "0");
    const guest = { folder, kernel, repository, port: `guest${last}`, mac: mac ?? `02:00:00:00:01:${last}` };
    this.guests.set(address, guest);
    mkdirSync(join(folder, "cidata"), { recursive: true });
    await succeed(attempt(["cp", "--sparse=always", disk, join(folder, "disk")]));
    return guest;
  }

  async writeCloudInit(address, files) {
    const { folder } = this.guests.get(address);
    for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, "cidata", file), text);
    const iso = ["xorriso", "-as", "mkisofs", "-r", "-J", "-V", "cidata", "-o", "cidata.iso", "cidata"];
    await succeed(attempt(iso, { cwd: folder }));
  }

  aptSource(address, repository) {
    return `deb [trusted=yes] http://${gatewayOf(address)}:8700/${repository} ./\n`;
  }

  cloudInit(name, address, mac, repository) {
    const user = {
      ssh_authorized_keys: [readFileSync(this.place.path("key.pub"), "utf8").trim()],
      ssh_genkeytypes: ["ed25519"],
      manage_etc_hosts: true,
      swap: { filename: "/swap.img", size: 2 ** 28, maxsize: 2 ** 28 },
      apt: { preserve_sources_list: true },
      write_files: [{ path: "/etc/apt/sources.list.d/lab.list", content: this.aptSource(address, repository) }],
    };
    const card = {
      match: { macaddress: mac },
      addresses: [`${address}/24`],
      routes: [{ to: "0.0.0.0/0", via: gatewayOf(address) }],
      nameservers: { addresses: [gatewayOf(address)] },
    };
    return {
      "meta-data": stringify({ "instance-id": name, "local-hostname": name }),
      "user-data": `#cloud-config\n${stringify(user)}`,
      "network-config": stringify({ version: 2, ethernets: { card } }).replace(mac, `"${mac}"`),
    };
  }

  switchOn(address, ...kernelArguments) {
    const guest = this.guests.get(address);
    const ownProcesses = ["setpriv", "--pdeathsig=KILL", "unshare", "--mount", "--pid", "--fork", "--kill-child"];
    const script = ["bash", join(__dirname, "boot.sh"), guest.kernel, guest.port, gatewayOf(address), guest.mac];
    // A system call passes between two of the guest's processes, which is quicker on one processor.
    const processor = ["taskset", "--cpu-list", `${[...this.guests.keys()].indexOf(address) % availableParallelism()}`];
    guest.process = this.launch([...processor, ...ownProcesses, ...script, "mem=3G", ...kernelArguments], {
      cwd: guest.folder,
    });
  }

  async boot(address, ...kernelArguments) {
    const guest = this.guests.get(address);
    this.switchOn(address, ...kernelArguments);
    await eventually(() => this.on(address, "true"), 400).catch((error) => {
      throw new Error(`${address} did not boot:\n${guest.process.result.said.slice(-4000)}`, { cause: error });
    });
    await this.pollDisks(address);
  }

  /**
   * User-Mode Linux can miss its disks' interrupt while a large sync has filled the queue, and then waits for ever.
   * All disks share that interrupt, so a read of the other disk wakes it. The loop starts no program, and ends at a reboot.
   */
  pollDisks(address) {
    const loop = `exec 9<> <(:); while :; do read -rd "" </dev/ubdb; read -rt 2 -u 9; done`;
    return this.on(address, `systemd-run --unit poll-disks bash -c '${loop}'`);
  }

  /** Shuts it down, and waits until it is off. */
  async powerOff(address) {
    await this.ssh(address, "sudo systemctl poweroff");
    await this.guests.get(address).process.done;
  }

  /** Runs a command as the image's own user. */
  ssh(address, command, { input = "", answers = undefined } = {}) {
    const options = ["-oConnectTimeout=20", "-i", this.place.path("key"), ...(answers ? ["-tt"] : [])];
    const words = [...SSH, ...options, `${USER}@${address}`, command];
    if (answers === undefined) return this.run(words, { input });
    // With answers it runs on a terminal, and each is typed once its question has been asked.
    const { child, result, done } = this.launch(words, { input: null });
    const left = Object.entries(answers);
    child.stdout.on("data", () => {
      if (left.length > 0 && result.said.includes(left[0][0])) child.stdin.write(`${left.shift()[1]}\n`);
    });
    return done;
  }

  on(address, script) {
    if (!this.guests.has(address)) return super.on(address, script);
    return succeed(this.ssh(address, `sudo bash -euo pipefail -c 'eval "$(cat)"'`, { input: script }));
  }

  install(address, packages) {
    const apt = "DEBIAN_FRONTEND=noninteractive apt-get -qq";
    return this.on(address, `${apt} update && ${apt} install -y --no-install-recommends ${packages}`);
  }

  /** Guests have a package repository in their own sources, as real hosts do. */
  accessToGuests(address) {
    const access = overlay(this.accessTo(address), { "slipway:ssh": { user: USER } });
    delete access["slipway:downloads"].packages;
    delete access["slipway:downloads"].packagesKey;
    return access;
  }

  async close() {
    for (const { process: guest } of this.guests.values()) guest?.child.kill("SIGKILL");
    await super.close();
  }
}
