import { basename, join, relative } from "node:path";
import { Refusal, refuseIfAny, type Cluster, type Problem } from "../../config";
import { newAddons, switchOf, withSwitch } from "../../config/addons";
import type { Addon } from "../../config/addons/addon";
import { networkPolicy, policyIsUnset } from "../../config/addons/network-policy";
import { versionsOf, type Versions } from "../../config/versions";
import { factsOf, type Inspections } from "../../plan";
import type { Findings } from "../../plan/host-checks";
import type { Image } from "../images/archive";
import { PACKAGES_URL } from "./carried";
import {
  PACKAGES_FILE,
  artifactsFor,
  downloadPath,
  imagePath,
  imagesFor,
  packagesFor,
  type Versioned,
} from "./contents";
import { MAKE_AGAIN, damageIn, readLock, type Lock } from "./lock";

/** A folder that `slipway bundle` has made, every file of which has been checked. */
export class Bundle {
  private constructor(
    readonly folder: string,
    readonly lock: Lock,
  ) {}

  static async open(folder: string): Promise<Bundle> {
    const lock = readLock(folder);
    refuseIfAny(await damageIn(folder, lock));
    return new Bundle(folder, lock);
  }

  image(name: string): Image | undefined {
    const descriptor = this.lock.files[imagePath(name)]?.manifest;
    return descriptor && { name, path: relative(".", join(this.folder, imagePath(name))), descriptor };
  }

  lacking(what: string): Problem {
    return { where: "slipway:downloads.bundle", what: `it lacks ${what}`, fix: MAKE_AGAIN };
  }

  private heldRelease(repository: string): string | undefined {
    const folder = downloadPath(`https://github.com/${repository}/releases/download/v`);
    const path = Object.keys(this.lock.files).find((each) => each.startsWith(folder));
    return path?.slice(folder.length).split("/")[0];
  }

  /** For a new cluster. A bundle holds the defaults of the Slipway that gathered it, which may not be this one's. */
  withOwnVersions(cluster: Cluster): Cluster {
    const {
      version = this.heldRelease("containerd/containerd"),
      runcVersion = this.heldRelease("opencontainers/runc"),
    } = cluster.containerd;
    return { ...cluster, containerd: { ...cluster.containerd, version, runcVersion } };
  }

  /** Nothing in the cluster needs crictl, so hosts get the one that the bundle has, or none. */
  withOwnCrictl(cluster: Cluster): Cluster {
    const { crictlVersion = this.heldRelease("kubernetes-sigs/cri-tools") ?? "none" } = cluster.containerd;
    return { ...cluster, containerd: { ...cluster.containerd, crictlVersion } };
  }

  private heldVersion(addon: Addon): string | undefined {
    const [manifest, image] = [addon.manifests?.("*")[0], addon.images?.("*")[0]];
    const [before = "", after = ""] = (manifest ? downloadPath(manifest.url) : imagePath(image ?? "")).split("*");
    const path = Object.keys(this.lock.files).find((each) => each.startsWith(before) && each.endsWith(after));
    return path?.slice(before.length, -after.length);
  }

  /** An add-on that is new takes the version that the bundle holds. One that is only on by default stays off if there is none. */
  withOwnAddons(given: Cluster, running?: Versions): Cluster {
    const added = newAddons({ cluster: given, versions: versionsOf(given, running) }, running);
    return added.reduce((cluster, { addon }) => {
      const [{ enabled, version }, held] = [switchOf(cluster, addon), this.heldVersion(addon)];
      if (held !== undefined) return withSwitch(cluster, addon, { version: version ?? held });
      if (enabled !== undefined) return cluster;
      if (addon === networkPolicy) throw new Refusal([policyIsUnset("the bundle lacks its program", MAKE_AGAIN)]);
      return withSwitch(cluster, addon, { enabled: false });
    }, given);
  }

  /** Gives the cluster with every download pinned to the bundle's file, and with no way left to fetch one. */
  supply(plan: Versioned): Cluster {
    const { cluster } = plan;
    const { files, architecture } = this.lock;
    const urls = [
      ...new Set(cluster.hosts.flatMap((host) => artifactsFor(plan, host, architecture).map(({ url }) => url))),
    ];
    const sumOf = (url: string): string | undefined =>
      files[url === PACKAGES_URL ? PACKAGES_FILE : downloadPath(url)]?.sha256;
    const { checksums: pins } = cluster.downloads;
    const isWanted = (url: string): boolean => sumOf(url) === (pins[url] ?? pins[basename(url)] ?? sumOf(url) ?? "");
    const images = new Set(cluster.hosts.flatMap((host) => imagesFor(plan, host, this.folder)));
    const packages = files[PACKAGES_FILE]?.source?.split("\n") ?? [];
    refuseIfAny(
      [
        ...urls.filter((url) => !isWanted(url)).map((url) => (sumOf(url) ? `${url} with the pinned checksum` : url)),
        ...[...images].filter((name) => !this.image(name)).map((name) => `the image ${name}`),
        ...packagesFor(cluster).flatMap((need) => (packages.includes(need) ? [] : `the package ${need.split(" ")[1]}`)),
      ].map((what) => this.lacking(what)),
    );
    const checksums = Object.fromEntries([PACKAGES_URL, ...urls].map((url) => [url, sumOf(url) ?? ""]));
    const local = { mirror: "file:///var/lib/slipway/cache", packages: "file:///var/lib/slipway/packages" };
    return { ...cluster, downloads: { ...cluster.downloads, ...local, checksums } };
  }

  findings(inspections: Inspections): Findings {
    const { architecture, system } = this.lock;
    const findings: Findings = { faults: [], warnings: [] };
    for (const where of inspections.keys()) {
      const facts = factsOf(inspections, where);
      if (facts === undefined) continue;
      const [has, runs] = [facts.architecture === "aarch64" ? "arm64" : "amd64", `${facts.os.id} ${facts.os.version}`];
      const fix = "Make the bundle on a machine like the hosts";
      if (has !== architecture)
        findings.faults.push({ where, what: `it is ${has}, and the bundle is for ${architecture}`, fix });
      if (runs !== system)
        findings.warnings.push({ where, what: `it runs ${runs}, and the bundle's packages are for ${system}`, fix });
    }
    return findings;
  }
}
