import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { partsOf } from "../../core/supply/images/names";
import { CONTROL_PLANE_PROGRAMS } from "../../core/supply/artifacts";
import { sha256 } from "../../core/steps/spec";
import { REGISTRY_IMAGE } from "../../core/config/applications";
import type { Versions } from "../../core/config/versions";
import { CACHE, cached } from "../../core/supply/cache";
import { publishImage, type Image } from "./images";
import { publish } from "./publish";
import { RELEASES, kubernetesRelease } from "./releases";
import { ARCHITECTURE, KUBERNETES_PROGRAMS, type Source } from "../../core/supply/source";
import { SYSTEM, buildSystem } from "./system";

/** The folder that the mirror serves. */
export const stockOf = (source: Source["name"]): string => join(CACHE, "releases", source);

/** Slipway 0.1 stocked this folder, with files that are not in upstream's forms, and may still serve it. */
const formerStockOf = (source: Source["name"]): string => join(CACHE, "mirror", source);

export const wasUsed = (source: Source["name"]): boolean => [stockOf(source), formerStockOf(source)].some(existsSync);

function receipt(source: Source["name"], versions: Versions): string {
  const wanted = Object.entries({ ...versions, calico: "", registry: REGISTRY_IMAGE }).map((pair) => pair.join("="));
  return join(stockOf(source), "stocked", sha256(...wanted.sort()).slice(0, 16));
}

export const isStocked = (source: Source["name"], versions: Versions): boolean => existsSync(receipt(source, versions));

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
  const applets = ["sh", "cat", "echo", "hostname", "httpd", "nslookup", "sleep", "timeout", "wget"];
  // conda-forge's builds name a loader although they use no library.
  const [loader, machine] =
    ARCHITECTURE === "arm64" ? ["lib/ld-linux-aarch64.so.1", "aarch64"] : ["lib64/ld-linux-x86-64.so.2", "x86_64"];
  const loaderFile = join(SYSTEM, `root/usr/lib/${machine}-linux-gnu`, basename(loader));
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
      files: {
        "bin/registry": join(SYSTEM, "extras/usr/bin/docker-registry"),
        [loader]: loaderFile,
        [`lib/${machine}-linux-gnu/libc.so.6`]: join(dirname(loaderFile), "libc.so.6"),
      },
    },
    ...CONTROL_PLANE_PROGRAMS.map((name) => ({
      name,
      tag: `v${versions.kubernetes}`,
      entrypoint: ["/go-runner"],
      files: { [`usr/local/bin/${name}`]: join(kubernetes, name), [loader]: loaderFile },
    })),
  ];
}

async function stockVersions(source: Source, versions: Versions): Promise<void> {
  await cached(receipt(source.name, versions), async (target) => {
    const root = stockOf(source.name);
    const kubernetes = await source.programs("kubernetes", versions.kubernetes);
    for (const name of KUBERNETES_PROGRAMS)
      await publish(root, kubernetesRelease(versions.kubernetes, name), kubernetes);
    for (const name of ["runc", "cniPlugins", "etcd", "containerd", "flannel"] as const) {
      await publish(root, RELEASES[name](versions[name]), await source.programs(name, versions[name]));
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
}
