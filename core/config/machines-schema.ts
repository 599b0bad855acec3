/** The keys of `slipway:machines` and of a host's `vm`. */
import { z } from "zod";
import { SECRET } from "./secrets";
import { section } from "./sections";
import * as is from "./values";

export const MOST_VM_ID = 999_999_999;
/** Proxmox has sixteen places on the bus that they use. */
const MOST_DISKS = 16;

const nameOf = (thing: string): is.Value<string> => is.matching(/^\w[\w.-]*$/, `Use the name of ${thing} in Proxmox`);
const datastore = nameOf("a storage");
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

const sizes = {
  cores: is.whole(1, 512).optional(),
  cpuType: nameOf("a CPU type").optional(),
  memoryGiB: is
    .scalar("Use a number of GiB from 1, as in 4 or 2.5", (text) =>
      /^\d{1,5}(\.\d+)?$/.test(text) && Number(text) >= 1 ? Number(text) : undefined,
    )
    .optional(),
  diskGiB: gibibytes.optional(),
  disks: is
    .list(disk)
    .refine((disks) => disks.length <= MOST_DISKS, `Give at most ${MOST_DISKS} disks`)
    .optional(),
  node: nameOf("a node").optional(),
};

export const vmSchema = section({
  ...sizes,
  vmId: is.whole(100, MOST_VM_ID).optional(),
  macAddress: is.macAddress.optional(),
});

export const machinesSchema = section({
  provider: is.oneOf(["existing", "lab", "proxmox"]).default("existing"),
  endpoint: endpoint.optional(),
  apiToken: apiToken.optional(),
  insecure: is.yesOrNo.default(false),
  nodes: is.list(nameOf("a node")).default([]),
  datastore: datastore.default("local-lvm"),
  imageDatastore: datastore.default("local"),
  bridge: nameOf("a bridge").default("vmbr0"),
  vlanId: is.whole(1, 4094).optional(),
  poolId: is.matching(/^[\w.-]+(\/[\w.-]+)*$/, "Use the name of a pool in Proxmox").optional(),
  tags: is.list(is.matching(/^\w[\w+.-]*$/, "Use letters, digits and _ + . -")).default([]),
  image: section({ url: is.url(["http", "https"]).optional(), sha256: is.sha256.optional() }).optional(),
  template: is.matching(/^\w[\w.-]*$/, "Use a template's VM ID or name").optional(),
  vm: section(sizes).optional(),
}).prefault({});
