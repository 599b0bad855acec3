/** A Proxmox VE cluster of three nodes, without VMs: its nodes, storage, pools and privileges. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../needs";
import { ApiServer, fail } from "./server";

export const GIB = 2 ** 30;

/** The role in the manual is the one that is tested. */
const manualsRole = () =>
  /--privs "([^"]+)"/.exec(readFileSync(join(ROOT, "docs/proxmox.md"), "utf8"))[1].split(/[\s\\]+/);

export class ProxmoxDouble extends ApiServer {
  nodes = Object.fromEntries(
    ["pve1", "pve2", "pve3"].map((node) => [node, { status: "online", maxcpu: 8, maxmem: 64 * GIB }]),
  );
  stores = {
    local: { content: "iso,vztmpl,import", avail: 100 * GIB },
    "local-lvm": { content: "images,rootdir", avail: 500 * GIB },
  };
  privileges = new Set(manualsRole());
  pools = ["k8s"];
  /** What a URL gives, by URL. */
  web = new Map();
  /** As "NODE VOLUME". */
  files = new Set();

  constructor() {
    super();
    this.route("GET version", () => ({ version: "9.1.1", release: "9.1", repoid: "00000000" }));
    this.route("GET access/permissions", ({ path }) => ({
      [path]: Object.fromEntries([...this.privileges].map((name) => [name, 1])),
    }));
    this.route("GET nodes", () => Object.entries(this.nodes).map(([node, facts]) => ({ node, ...facts })));
    this.onNode("GET network", [], () => [{ iface: "vmbr0", type: "bridge" }]);
    this.onNode("GET storage", [], () =>
      Object.entries(this.stores).map(([storage, facts]) => ({ storage, active: 1, shared: 0, ...facts })),
    );
    this.onNode("GET storage/:store/status", ["Datastore.Audit"], ({ store }) => ({
      shared: 0,
      ...this.stores[store],
    }));
    this.onNode("GET storage/:store/content", ["Datastore.Audit"], ({ node, store }) =>
      [...this.files]
        .filter((file) => file.startsWith(`${node} ${store}:`))
        .map((file) => ({ volid: file.split(" ")[1], content: "import", format: "qcow2", size: 1 })),
    );
    this.onNode("GET storage/:store/content/:volume", ["Datastore.Audit"], ({ volume }) => ({
      format: "raw",
      size: 1,
      path: volume,
    }));
    this.onNode("DELETE storage/:store/content/:volume", ["Datastore.Allocate"], ({ node, store, volume }) => {
      if (!this.files.delete(`${node} ${volume.includes(":") ? "" : `${store}:`}${volume}`))
        fail(500, `volume '${volume}' does not exist`);
    });
    this.onNode("GET query-url-metadata", ["Sys.AccessNetwork"], ({ url }) => ({
      filename: url.split("/").at(-1),
      size: 1,
    }));
    this.onNode("POST storage/:store/download-url", ["Datastore.AllocateTemplate", "Sys.AccessNetwork"], (call) =>
      this.download(call),
    );
  }

  /** A route below a node, which needs those privileges. */
  onNode(pattern, privileges, handler) {
    this.route(pattern.replace(" ", " nodes/:node/"), (call) => {
      this.need(...privileges);
      if (this.nodes[call.node]?.status !== "online") fail(595, "No route to host");
      return handler(call);
    });
  }

  need(...privileges) {
    for (const name of privileges) if (!this.privileges.has(name)) fail(403, `Permission check failed (${name})`);
  }

  needContent(store, content) {
    if (!this.stores[store]?.content.split(",").includes(content))
      fail(500, `storage '${store}' does not support '${content}'`);
  }

  download({ node, store, content, filename, url, checksum }) {
    this.needContent(store, content);
    if (!/^[\w.+=-]+\.(qcow2|raw|vmdk)$/.test(filename))
      fail(400, "Parameter verification failed.", { filename: "invalid" });
    return this.task(node, "download", filename, () => {
      const file = `${node} ${store}:${content}/${filename}`;
      if (this.files.has(file)) fail(500, `refusing to override existing file '${filename}'`);
      const sum = createHash("sha256")
        .update(this.web.get(url) ?? fail(500, "download failed: exit code 8"))
        .digest("hex");
      if (sum !== checksum) fail(500, `checksum mismatch: got '${sum}' != expect '${checksum}'`);
      this.files.add(file);
    });
  }
}
