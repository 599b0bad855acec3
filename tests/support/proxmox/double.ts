/** A Proxmox VE cluster of three nodes, without VMs: its nodes, storage, pools and privileges. */
import { createHash } from "node:crypto";
import { Access, MANUAL, callsOf } from "./access";
import { ApiServer, fail } from "./server";

export const GIB = 2 ** 30;
const FILE_NAMES = { import: /^[\w.+=-]+\.(qcow2|raw|vmdk)$/, iso: /^[\w.+=-]+\.(iso|img)$/ };

export class ProxmoxDouble extends ApiServer {
  /** `search` and `dns` are from a node's own resolv.conf. */
  nodes = Object.fromEntries(
    ["pve1", "pve2", "pve3"].map((node) => [node, { status: "online", maxcpu: 8, maxmem: 64 * GIB }]),
  );
  /** As Proxmox's installer leaves them. One with `nodes` is only on those. */
  stores = {
    local: { type: "dir", content: "iso,vztmpl,backup", avail: 100 * GIB },
    "local-lvm": { type: "lvmthin", content: "images,rootdir", avail: 500 * GIB },
  };
  bridges = ["vmbr0"];
  /** By name, the nodes that have such a PCI device. */
  mappings = {};
  pools = [];
  access = new Access((path) => this.poolOf(path));
  /** What a URL gives, by URL. */
  web = new Map();
  /** The volumes of the image stores, as "NODE VOLUME". */
  files = new Set();
  /** By the same key, where on this machine a file is that `fetchFile` has fetched. */
  paths = new Map();
  /** Downloads a URL that `web` lacks, and gives the file's path. */
  fetchFile = () => fail(500, "download failed: exit code 8");

  constructor() {
    super();
    this.shell(MANUAL);
    const { access } = this;
    const visibleStores = () =>
      Object.entries(this.stores)
        .filter(([storage]) => access.may(`/storage/${storage}`, "Datastore.Audit", "Datastore.AllocateSpace"))
        .map(([storage, facts]) => ({ storage, ...facts }));
    this.route("GET version", () => ({ version: "9.1.1", release: "9.1", repoid: "00000000" }));
    this.route("GET access/permissions", ({ path }) => ({
      [path]: Object.fromEntries(access.privilegesOn(path).map((name) => [name, 1])),
    }));
    this.route("GET nodes", () =>
      Object.entries(this.nodes).map(([node, { status, maxcpu, maxmem }]) => ({
        ...{ node, status },
        ...(status === "online" && access.may(`/nodes/${node}`, "Sys.Audit") && { maxcpu, maxmem }),
      })),
    );
    this.route("GET storage", () => visibleStores().map(({ avail: _, nodes: __, ...config }) => config));
    this.route("GET cluster/mapping/pci", () =>
      Object.entries(this.mappings)
        .filter(([id]) => access.may(`/mapping/pci/${id}`, "Mapping.Use"))
        .map(([id, nodes]) => ({ id, map: nodes.map((node) => `id=10de:27b2,node=${node},path=0000:01:00`) })),
    );
    this.onNode("GET network", () =>
      this.bridges.filter((iface) => access.seesBridge(iface)).map((iface) => ({ iface, type: "bridge" })),
    );
    this.onNode("GET storage", ({ node }) =>
      visibleStores().map(({ sparse: _, nodes = [node], ...facts }) => {
        const enabled = Number(nodes.includes(node));
        return { shared: 0, ...facts, enabled, active: enabled };
      }),
    );
    this.routeContent();
  }

  /** Runs commands of an administrator's on a node. */
  shell(script) {
    for (const { positionals, values } of callsOf(script)) {
      const [name] = positionals.slice(3);
      const verbs = {
        "pveum role add": () => (this.access.roles[name] = new Set(values.privs.split(/\s+/))),
        "pveum acl modify": () => (this.access.grants[name] ??= []).push(values.roles),
        "pveum pool add": () => this.pools.push(name),
        "pveum user add": () => {},
        "pveum user token": () => expect(values.privsep).toBe("0"),
        "pvesm add dir": () => (this.stores[name] = { type: "dir", content: values.content, avail: 100 * GIB }),
      };
      verbs[positionals.slice(0, 3).join(" ")]();
    }
  }

  grant(...paths) {
    for (const path of paths) this.shell(`pveum acl modify ${path} --users slipway@pve --roles Slipway`);
  }

  poolOf() {}

  /** A route below a node. The node that is asked passes the call on. */
  onNode(pattern, handler) {
    this.route(pattern.replace(" ", " nodes/:node/"), (call) =>
      this.nodes[call.node]?.status === "online" ? handler(call) : fail(595, "No route to host"),
    );
  }

  routeContent() {
    const { access } = this;
    this.onNode("GET storage/:store/content", ({ node, store, content }) => {
      access.need(`/storage/${store}`, "Datastore.Audit", "Datastore.AllocateSpace");
      return [...this.files]
        .filter((file) => file.startsWith(this.keyOf(node, `${store}:${content}/`)))
        .map((file) => ({ volid: file.split(" ")[1], content, size: 1 }));
    });
    this.onNode("DELETE storage/:store/content/:volume", ({ node, store, volume }) => {
      access.need(`/storage/${store}`, "Datastore.Allocate");
      return this.task(node, "imgdel", store, () => {
        if (!this.deleteVolume(node, volume)) fail(500, `volume '${volume}' does not exist`);
      });
    });
    this.onNode("POST storage/:store/download-url", (call) => {
      access.need(`/storage/${call.store}`, "Datastore.AllocateTemplate");
      access.need(`/nodes/${call.node}`, "Sys.AccessNetwork");
      return this.download(call);
    });
  }

  keyOf(node, volume) {
    return `${this.stores[volume.split(":")[0]]?.shared ? "shared" : node} ${volume}`;
  }

  deleteVolume(node, volume) {
    return this.files.delete(this.keyOf(node, volume));
  }

  needContent(node, store, content) {
    const { nodes = [node], content: taken = "" } = this.stores[store] ?? {};
    if (!nodes.includes(node)) fail(500, `storage '${store}' is not available on node '${node}'`);
    if (!taken.split(",").includes(content)) fail(500, `storage '${store}' does not support '${content}'`);
  }

  download({ node, store, content, filename, url, checksum, "checksum-algorithm": algorithm }) {
    this.needContent(node, store, content);
    if (!FILE_NAMES[content].test(filename)) fail(400, "Parameter verification failed.", { filename: "invalid" });
    return this.task(node, "download", filename, async () => {
      const file = this.keyOf(node, `${store}:${content}/${filename}`);
      if (this.files.has(file)) fail(500, `refusing to override existing file '${filename}'`);
      if (!this.web.has(url)) this.paths.set(file, await this.fetchFile(url, filename));
      const sum = checksum && createHash(algorithm).update(this.web.get(url)).digest("hex");
      if (sum !== checksum) fail(500, `checksum mismatch: got '${sum}' != expect '${checksum}'`);
      this.files.add(file);
    });
  }
}
