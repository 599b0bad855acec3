/** The keys of `slipway:machines` and of a host's `vm`. */
import { z } from "zod";
import { isAddress } from "./addresses";
import { certificates } from "./files";
import { SECRET } from "./secrets";
import { section } from "./sections";
import * as is from "./values";

export const MOST_VM_ID = 999_999_999;
/** Proxmox has sixteen places on the bus that they use. */
const MOST_DISKS = 16;
const MOST_PCI_DEVICES = 16;
const MOST_FURTHER_CARDS = 7;

const nameOf = (thing: string): is.Value<string> => is.matching(/^\w[\w.-]*$/, `Use the name of ${thing} in Proxmox`);
const datastore = nameOf("a storage");
const bridge = nameOf("a bridge");
const vlanId = is.whole(1, 4094);
const tags = is.list(is.matching(/^\w[\w+.-]*$/, "Use letters, digits and _ + . -"));
const gibibytes = is.whole(1, 1_000_000);

const endpoint = is.scalar("Use the server's URL, as in https://pve.example.com:8006", (text) => {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:" || url.username || url.password) return undefined;
  // People copy it from the browser's address bar, or from the API's manual.
  return `${url.origin}${url.pathname.replace(/\/(api2\/json\/?)?$/, "")}/`;
});

const apiToken = is.scalar("Write USER@REALM!NAME=SECRET, with the secret that Proxmox showed", (text) =>
  text === SECRET ? text : /^(?:PVEAPIToken=)?([!-~]+@[\w.-]+![\w.-]+=[\w-]+)$/.exec(text)?.[1],
);

const disk = z.preprocess(
  (input) => (typeof input === "object" ? input : { sizeGiB: input }),
  section({ sizeGiB: gibibytes, datastore: datastore.optional() }),
);

const card = z.preprocess(
  (input) => (typeof input === "object" ? input : { bridge: input }),
  section({
    bridge,
    vlanId: vlanId.optional(),
    mtu: is.whole(576, 65520).optional(),
    address: is
      .scalar("Use an IPv4 address with its prefix length, as in 10.1.0.21/24", (text) =>
        /\/([1-9]|[12]\d|30)$/.test(text) && isAddress(text.replace(/\/\d+$/, "")) ? text : undefined,
      )
      .optional(),
  }),
);

const mapping = is.matching(
  /^[a-z][\w-]+$/i,
  "Use the name of a PCI resource mapping: a token cannot use a PCI address",
);

const DIGITS = { sha256: 64, sha512: 128 };

function checksum(algorithm: keyof typeof DIGITS): is.Value<string> {
  return is.scalar(`Use ${DIGITS[algorithm]} hex digits`, (text) => {
    const digits = /^(?:sha\d+:)?([\da-f]+)$/.exec(text.toLowerCase())?.[1];
    const [fits] = Object.entries(DIGITS).find(([, length]) => length === digits?.length) ?? [];
    if (fits !== undefined && fits !== algorithm) throw new is.Mistake(`A sum of this length belongs under ${fits}`);
    return fits && digits;
  });
}

function atMost<T>(most: number, things: string, item: is.Value<T>): is.Value<T[]> {
  return is.list(item).refine((items) => items.length <= most, `Give at most ${most} ${things}`);
}

const hardware = {
  cores: is.whole(1, 512).optional(),
  cpuType: nameOf("a CPU type").optional(),
  memoryGiB: is
    .scalar("Use a number of GiB from 1, as in 4 or 2.5", (text) =>
      /^\d{1,5}(\.\d+)?$/.test(text) && Number(text) >= 1 ? Number(text) : undefined,
    )
    .optional(),
  diskGiB: gibibytes.optional(),
  disks: atMost(MOST_DISKS, "disks", disk).optional(),
  machine: is.oneOf(["i440fx", "q35"], { pc: "i440fx" }).optional(),
  bios: is.oneOf(["seabios", "ovmf"], { uefi: "ovmf" }).optional(),
  guestAgent: is.yesOrNo.optional(),
  node: nameOf("a node").optional(),
};

export const vmSchema = section({
  ...hardware,
  vmId: is.whole(100, MOST_VM_ID).optional(),
  macAddress: is.macAddress.optional(),
  datastore: datastore.optional(),
  bridge: bridge.optional(),
  vlanId: z.union([vlanId, is.oneOf(["none"])], "Use a whole number from 1 to 4094, or none").optional(),
  tags: tags.optional(),
  networks: atMost(MOST_FURTHER_CARDS, "further cards", card).optional(),
  pciDevices: atMost(MOST_PCI_DEVICES, "devices", mapping).optional(),
});

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function machinesSchema(directory: string) {
  return section({
    provider: is.oneOf(["existing", "lab", "proxmox"]).default("existing"),
    endpoint: endpoint.optional(),
    apiToken: apiToken.optional(),
    ca: certificates(directory).optional(),
    insecure: is.yesOrNo.default(false),
    nodes: is.list(nameOf("a node")).default([]),
    datastore: datastore.default("local-lvm"),
    imageDatastore: datastore.default("local"),
    bridge: bridge.default("vmbr0"),
    vlanId: vlanId.optional(),
    poolId: is.matching(/^[\w.-]+(\/[\w.-]+)*$/, "Use the name of a pool in Proxmox").optional(),
    tags: tags.default([]),
    sshKeys: is.list(is.publicKey).default([]),
    image: section({
      url: is.url(["http", "https"]).optional(),
      sha256: checksum("sha256").optional(),
      sha512: checksum("sha512").optional(),
    }).optional(),
    template: is.matching(/^\w[\w.-]*$/, "Use a template's VM ID or name").optional(),
    vm: section(hardware).optional(),
  }).prefault({});
}
