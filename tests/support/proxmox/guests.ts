/** Makes the double's VMs real guests, which cloud-init boots from the NoCloud drive that qemu-server would write. */
import { createHash } from "node:crypto";
import { rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { netmask } from "../../../core/config/addresses";
import { attempt, succeed } from "../project";
import { GIB } from "./double";
import { partsOf } from "./settings";

const addressOf = ({ config }) => partsOf(config.ipconfig0).ip.split("/")[0];

/** What is not set comes from the node's own resolv.conf, and the instance ID is a digest of the rest. */
function noCloud({ config }, node) {
  const { name, searchdomain, nameserver, ciuser, sshkeys, ciupgrade = 1, ipconfig0, net0 } = config;
  const user = {
    ...{ hostname: name, manage_etc_hosts: true, fqdn: searchdomain ? `${name}.${searchdomain}` : name, user: ciuser },
    ssh_authorized_keys: decodeURIComponent(sshkeys).split("\n"),
    ...{ chpasswd: { expire: false }, users: ["default"], package_upgrade: ciupgrade ? true : undefined },
  };
  const { ip, gw: gateway } = partsOf(ipconfig0);
  const subnets = [{ type: "static", address: ip.split("/")[0], netmask: netmask(ip), gateway }];
  const network = [
    { type: "physical", name: "eth0", mac_address: partsOf(net0).virtio.toLowerCase(), subnets },
    {
      type: "nameserver",
      address: (nameserver ?? node.dns)?.split(" "),
      search: (searchdomain ?? node.search)?.split(" "),
    },
  ];
  const files = {
    "user-data": `#cloud-config\n${stringify(user)}`,
    "network-config": stringify({ version: 1, config: network }, { defaultStringType: "QUOTE_SINGLE" }),
  };
  return {
    ...files,
    "meta-data": `instance-id: ${createHash("sha1").update(Object.values(files).join("")).digest("hex")}\n`,
  };
}

/** A real image has Debian's mirrors. User-Mode Linux has no virtio port, so a console takes that name if the VM has the agent. */
async function customise(bench, vm, { folder, repository }) {
  const files = {
    "/etc/apt/sources.list.d/lab.list": bench.aptSource(addressOf(vm), repository),
    "/etc/cloud/cloud.cfg.d/10-lab.cfg": "apt: { preserve_sources_list: true }\nssh_genkeytypes: [ed25519]\n",
    ...(vm.config.agent === "1" && {
      "/etc/udev/rules.d/50-agent.rules":
        'KERNEL=="tty3", SYMLINK+="virtio-ports/org.qemu.guest_agent.0", TAG+="systemd"\n',
    }),
  };
  for (const [path, text] of Object.entries(files)) {
    writeFileSync(join(folder, "file"), text);
    await succeed(attempt(["debugfs", "-w", "-R", `write file ${path}`, "disk"], { cwd: folder }));
  }
}

export function guestPower(bench, nodeOf) {
  return {
    async start(vm) {
      const [address, { name, net0, scsi0, memory }] = [addressOf(vm), vm.config];
      if (!bench.guests.has(address)) {
        await customise(bench, vm, await bench.addGuest(name, address, partsOf(net0).virtio.toLowerCase()));
      }
      truncateSync(join(bench.guests.get(address).folder, "disk"), parseInt(partsOf(scsi0).size) * GIB);
      await bench.writeCloudInit(address, noCloud(vm, nodeOf(vm)));
      bench.switchOn(address, `mem=${memory}M`);
    },
    async stop(vm, gently) {
      if (gently) return bench.powerOff(addressOf(vm));
      const { child, done } = bench.guests.get(addressOf(vm)).process;
      child.kill("SIGKILL");
      await done;
    },
    erase(vm) {
      rmSync(bench.guests.get(addressOf(vm)).folder, { recursive: true });
      bench.guests.delete(addressOf(vm));
    },
  };
}
