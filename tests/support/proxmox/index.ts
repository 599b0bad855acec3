/** A bench with the double of Proxmox in it, whose VMs are lab machines. */
import { createHash } from "node:crypto";
import { utils } from "ssh2";
import { Bench, eventually, onMachine } from "../bench";
import { succeed } from "../project";
import { TOKEN, makeCertificate } from "./server";
import { ProxmoxWithVms, partsOf } from "./vms";

export const IMAGE_URL = "https://images.example.com/debian-12.qcow2";
export const STACK = {
  "slipway:network": { subnet: "10.7.0.0/24", gateway: "10.7.0.1", dns: ["10.7.0.53"] },
  "slipway:kubernetes": { version: "1.34.3" },
  "slipway:machines": {
    provider: "proxmox",
    endpoint: "https://127.0.0.1:8006",
    apiToken: TOKEN,
    poolId: "k8s",
    imageDatastore: "slipway",
    image: { url: IMAGE_URL, sha256: createHash("sha256").update("a disk").digest("hex") },
  },
};

/** The double runs in the test, outside the lab's network. A socket file reaches across. */
const RELAY = `const net = require("net");
  net.createServer((near) => require("stream").pipeline(near, net.connect(process.argv[1]), near, () => {}))
    .listen(8006, "127.0.0.1", () => console.log("listening"))`;

/** Does with a VM's cloud-init fields what cloud-init would. Neither the lab's key nor its host key is on the machine. */
function labPower(bench) {
  const machineOf = ({ config }) => bench.machine(partsOf(config.ipconfig0).ip.split("/")[0]);
  return {
    async start(vm) {
      const { name, ciuser, sshkeys, nameserver, ipconfig0, net0 } = vm.config;
      const machine = machineOf(vm);
      if (machine.exists) return machine.start();
      const { ip, gw: gateway } = partsOf(ipconfig0);
      await machine.create(
        {
          ...{ name, gateway, address: machine.address, prefixLength: Number(ip.split("/")[1]) },
          ...{ dns: nameserver?.split(" ") ?? [], macAddress: partsOf(net0).virtio, owner: "proxmox" },
        },
        {
          "etc/ssh/ssh_host_ed25519_key": utils.generateKeyPairSync("ecdsa", { bits: 256 }).private,
          "root/.ssh/authorized_keys": "",
          "etc/sudoers.d/cloud": `${ciuser} ALL=(ALL) NOPASSWD:ALL\n`,
          "root/.ssh/given": decodeURIComponent(sshkeys),
        },
      );
      // The task ends first, so the first logins are rejected.
      const account = `sleep 1; useradd -m -s /bin/bash ${ciuser}; install -D -o ${ciuser} -m 600 /root/.ssh/given ~${ciuser}/.ssh/authorized_keys`;
      void onMachine(machine, account).catch(() => {});
    },
    async stop(vm, gently) {
      const machine = machineOf(vm);
      if (gently) {
        await onMachine(machine, "systemctl poweroff").catch(() => {});
        await eventually(() => expect(machine.isRunning).toBe(false), 180);
      }
      await machine.stop();
    },
    erase: (vm) => machineOf(vm).remove(),
  };
}

/** Starts the double in a bench's lab. `ca` is the path of its certificate. */
export async function serveProxmox(bench, power) {
  const [key, ca, socket] = ["pve.key", "pve.crt", "pve.sock"].map((name) => bench.path(name));
  const pve = new ProxmoxWithVms(power);
  pve.web.set(IMAGE_URL, "a disk");
  pve.fetchFile = async (url, name) => {
    await succeed(bench.run(["curl", "--fail", "--silent", "--show-error", "--output", bench.path(name), url]));
    return bench.path(name);
  };
  const server = await pve.listen(socket, makeCertificate(key, ca));
  bench.started.push({ kill: () => server.close().closeAllConnections() });
  await bench.serve(["node", "-e", RELAY, socket]);
  return { bench, pve, ca };
}

/** Its certificate is trusted through the environment, which is the only way that the last release has. */
export async function openProxmox(applications = false) {
  const bench = await Bench.open([], applications);
  const opened = await serveProxmox(bench, labPower(bench));
  bench.env.NODE_EXTRA_CA_CERTS = opened.ca;
  return opened;
}
