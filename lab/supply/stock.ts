import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { partsOf } from "../../core/supply/images/names";
import { CONTROL_PLANE_PROGRAMS } from "../../core/supply/artifacts";
import { sha256 } from "../../core/steps/spec";
import { REGISTRY_IMAGE } from "../../core/config/applications";
import type { Versions } from "../../core/config/versions";
import { CACHE, cached } from "../../core/supply/cache";
import { stockAddon } from "./addons";
import { publishImage, type Image } from "./images";
import { publish } from "./publish";
import { RELEASES, kubernetesRelease } from "./releases";
import { KUBERNETES_PROGRAMS, type Source } from "../../core/supply/source";
import { C_LIBRARY, LOADER, SYSTEM, buildSystem } from "./system";

/** The folder that the mirror serves. */
export const stockOf = (source: Source["name"]): string => join(CACHE, "releases", source);

/** Slipway 0.1 stocked this folder, with files that are not in upstream's forms, and may still serve it. */
const formerStockOf = (source: Source["name"]): string => join(CACHE, "mirror", source);

export const wasUsed = (source: Source["name"]): boolean => [stockOf(source), formerStockOf(source)].some(existsSync);

const addonReceipt = (source: Source["name"], [name, version]: readonly string[]): string =>
  join(stockOf(source), "stocked", `${name}-${version}`);

/** An add-on with no version downloads nothing. */
const addonsIn = ({ addons = {} }: Versions): [string, string][] =>
  Object.entries(addons).filter(([, version]) => version);

function receipt(source: Source["name"], { addons: _, ...versions }: Versions): string {
  const wanted = Object.entries({ ...versions, calico: "", registry: REGISTRY_IMAGE }).map((pair) => pair.join("="));
  return join(stockOf(source), "stocked", sha256(...wanted.sort()).slice(0, 16));
}

export const isStocked = (source: Source["name"], versions: Versions): boolean =>
  [receipt(source, versions), ...addonsIn(versions).map((each) => addonReceipt(source, each))].every(existsSync);

/** A cluster keeps its versions, so one that was built from the former folder still downloads these. */
function formerVersions(source: Source["name"]): Versions[] {
  const folder = join(formerStockOf(source), "stocked");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")) as Versions);
}

/**
 * Each has the user and the entry point of upstream's Dockerfile.
 * The lab has no `/go-runner` or `/entrypoint.sh`, so a pod that names no command of its own fails.
 */
function images(versions: Versions, kubernetes: string, coredns: string): Image[] {
  const applets = "sh cat chmod echo hostname httpd mkdir nslookup rm sleep timeout wget".split(" ");
  return [
    {
      name: "pause",
      tag: versions.pause,
      files: { pause: join(SYSTEM, "extras/usr/bin/catatonit") },
      entrypoint: ["/pause", "-P"],
      user: "65535:65535",
    },
    {
      name: "coredns/coredns",
      tag: `v${versions.coredns}`,
      files: { coredns: join(coredns, "coredns") },
      texts: {
        "etc/passwd":
          "root:x:0:0:root:/root:/sbin/nologin\nnonroot:x:65532:65532:nonroot:/home/nonroot:/sbin/nologin\n",
        "etc/group": "root:x:0:\nnonroot:x:65532:\n",
      },
      capabilities: { coredns: "cap_net_bind_service=+ep" },
      entrypoint: ["/coredns"],
      user: "nonroot:nonroot",
    },
    {
      name: "e2e-test-images/busybox",
      tag: "1.36.1-1",
      files: { "bin/busybox": join(SYSTEM, "extras/bin/busybox") },
      links: Object.fromEntries(applets.map((name) => [`bin/${name}`, "busybox"])),
    },
    {
      name: partsOf(REGISTRY_IMAGE).path,
      tag: partsOf(REGISTRY_IMAGE).tag.slice(1),
      format: "oci",
      entrypoint: ["/entrypoint.sh"],
      files: { "bin/registry": join(SYSTEM, "extras/usr/bin/docker-registry"), ...C_LIBRARY },
    },
    ...CONTROL_PLANE_PROGRAMS.map((name) => ({
      name,
      tag: `v${versions.kubernetes}`,
      entrypoint: ["/go-runner"],
      files: { [`usr/local/bin/${name}`]: join(kubernetes, name), ...LOADER },
    })),
  ];
}

async function stockVersions(source: Source, versions: Versions): Promise<void> {
  await cached(receipt(source.name, versions), async (target) => {
    const root = stockOf(source.name);
    const kubernetes = await source.programs("kubernetes", versions.kubernetes);
    for (const name of KUBERNETES_PROGRAMS)
      await publish(root, kubernetesRelease(versions.kubernetes, name), kubernetes);
    for (const name of ["runc", "cniPlugins", "etcd", "containerd", "flannel", "crictl"] as const) {
      const version = versions[name] ?? "none";
      if (version !== "none") await publish(root, RELEASES[name](version), await source.programs(name, version));
    }
    const coredns = await source.programs("coredns", versions.coredns);
    for (const image of images(versions, kubernetes, coredns)) await publishImage(root, image);
    writeFileSync(target, JSON.stringify(versions));
  });
}

/** Puts into the mirror all that a cluster of these versions downloads. */
export async function stock(source: Source, versions: Versions): Promise<void> {
  await buildSystem();
  for (const each of [versions, ...formerVersions(source.name)]) await stockVersions(source, each);
  for (const each of addonsIn(versions)) {
    await cached(addonReceipt(source.name, each), async (target) => {
      await stockAddon(source, stockOf(source.name), ...each);
      writeFileSync(target, "");
    });
  }
}
