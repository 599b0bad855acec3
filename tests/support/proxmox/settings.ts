/** How qemu-server takes a VM's settings: who may set each, and what is stored. */
import { fail } from "./server";

const IMAGE_GIB = 3;
const NUMBERS = ["cores", "sockets", "balloon", "onboot", "protection", "template", "ciupgrade"];
const WAITS_FOR_START = ["cores", "sockets", "cpu", "memory", "agent"];
/** Any other key is for root alone. */
const PRIVILEGES = [
  [/^(cores|sockets|cpu)$/, "CPU"],
  [/^(memory|balloon)$/, "Memory"],
  [/^boot$/, "Disk"],
  [/^net\d/, "Network"],
  [/^(ci(custom|user|upgrade)|ipconfig\d|sshkeys|nameserver|searchdomain)$/, "Cloudinit"],
  [/^(scsihw|serial\d|machine|rng0|hostpci\d+)$/, "HWType"],
  [/^(agent|bios|description|name|onboot|ostype|protection|tags)$/, "Options"],
];

export const isDrive = (key) => /^(scsi|virtio|ide|sata|efidisk)\d/.test(key);
export const partsOf = (text) =>
  Object.fromEntries(text.split(",").map((part) => (part.includes("=") ? part.split("=") : ["file", part])));
export const textOf = (first, parts) =>
  [
    first,
    ...Object.entries(parts)
      .sort()
      .map((pair) => pair.join("=")),
  ].join(",");

function checkRights({ access }, vm, key, value) {
  const ofDrive = isDrive(key) && (value.includes("media=cdrom") ? "CDROM" : "Disk");
  const part = ofDrive || PRIVILEGES.find(([pattern]) => pattern.test(key))?.[1];
  if (part === undefined) fail(500, `only root can set '${key}' config`);
  // This check is not told of the pool, and a VM joins that only once it has been made.
  if (key === "tags") access.need(`/vms/${vm.vmid}`, "VM.Config.Options");
  access.needOnVm(vm, `VM.Config.${part}`);
  if (/^net\d/.test(key)) access.needBridge(partsOf(value));
  if (/^hostpci/.test(key)) {
    const { mapping } = partsOf(value);
    if (mapping === undefined) fail(500, `only root can set '${key}' config for non-mapped devices`);
    access.need(`/mapping/pci/${mapping}`, "Mapping.Use");
  }
}

function storedDrive(pve, { vmid, node, config }, key, value) {
  const { file, "import-from": source, ...parts } = partsOf(value);
  const [store, size] = file.split(":");
  const needFile = (volume) => {
    pve.access.needVolume(volume, vmid);
    if (volume.includes("/") && !pve.files.has(pve.keyOf(node, volume))) fail(500, `volume '${volume}' does not exist`);
  };
  if (!/^(\d+|cloudinit)$/.test(size)) return (needFile(file), textOf(file, parts));
  pve.access.need(`/storage/${store}`, "Datastore.AllocateSpace");
  pve.needContent(node, store, "images");
  if (size === "cloudinit") {
    if (Object.values(config).some((each) => `${each}`.includes("-cloudinit")))
      fail(500, "cloud-init drive is already attached");
    return textOf(`${store}:vm-${vmid}-cloudinit`, parts);
  }
  if (source) needFile(source);
  if (source && size !== "0")
    fail(400, "Parameter verification failed.", { [key]: "'import-from' requires special syntax" });
  const index = Object.values(config).filter((each) => `${each}`.includes(`vm-${vmid}-disk-`)).length;
  const stored = key === "efidisk0" ? "4M" : `${source ? IMAGE_GIB : size}G`;
  return textOf(`${store}:vm-${vmid}-disk-${index}`, { ...parts, size: stored });
}

function stored(pve, vm, key, value) {
  if (NUMBERS.includes(key)) return Number(value);
  if (key === "description") return `${value}\n`;
  if (key === "cpu") return value.replace("cputype=", "");
  if (/^net\d/.test(key)) {
    const { model = "virtio", virtio, macaddr = virtio, ...parts } = partsOf(value);
    return textOf(`${model}=${macaddr}`, parts);
  }
  return isDrive(key) ? storedDrive(pve, vm, key, value) : value;
}

export function configure(pve, vm, { delete: dropped, ...values }) {
  for (const key of dropped?.split(",") ?? []) {
    checkRights(pve, vm, key, `${vm.config[key]}`);
    if (isDrive(key) && vm.config.protection) fail(500, `can't remove drive '${key}' - protection mode enabled`);
    delete vm.config[key];
  }
  for (const [key, value] of Object.entries(values)) {
    checkRights(pve, vm, key, value);
    (vm.status === "running" && WAITS_FOR_START.includes(key) ? vm.pending : vm.config)[key] = stored(
      pve,
      vm,
      key,
      value,
    );
  }
}
