import { join } from "node:path";
import { lte } from "semver";
import { refuse } from "../../core/config";
import { VERSION_KEYS } from "../../core/config/versions";
import { CACHE, cached } from "../../core/supply/cache";
import { run } from "../../core/supply/run";
import { buildWithGo, kubernetesVersionVariables, versionsToBuild, type GoBuild } from "./go";
import { needProgram } from "./needs";
import { CRANE_VERSION, HELM_VERSION, type Component, type Source } from "../../core/supply/source";

const NEWEST_ON_CONDA_FORGE = "1.34.3";

const GO_BUILDS: Readonly<Record<Component, GoBuild>> = {
  kubernetes: { name: "kubernetes", variables: kubernetesVersionVariables },
  etcd: { name: "etcd", renames: ["server", "etcd"] },
  containerd: { name: "containerd" },
  cniPlugins: { name: "cni" },
  flannel: { name: "flannel", renames: ["flannel", "flanneld"], cgo: true },
  // conda-forge's build needs a newer libseccomp than Debian 12 has.
  runc: { name: "runc", cgo: true, tag: "seccomp" },
  crictl: { name: "crictl", variables: (version) => ({ "sigs.k8s.io/cri-tools/pkg/version.Version": `v${version}` }) },
  coredns: { name: "coredns", target: "." },
};
const KUBERNETES_PLUGIN: GoBuild = {
  name: "pulumi-kubernetes",
  target: ".",
  renames: ["kubernetes", "pulumi-resource-kubernetes"],
};

/** Most are Go programs, which need none of the packages that they name. */
export const conda = (version: string, ...names: [string, ...string[]]): Promise<string> =>
  fromCondaForge(version, names, ["--no-deps"]);

export const ansibleFolder = (): Promise<string> => fromCondaForge("2.20.3", ["ansible-core"], []);

async function fromCondaForge(version: string, names: readonly string[], more: readonly string[]): Promise<string> {
  const make = async (target: string): Promise<void> => {
    needProgram("micromamba", "to take programs from conda-forge");
    const options = ["--yes", "--quiet", ...more, "--override-channels", "--channel", "conda-forge"];
    await run([
      "micromamba",
      "create",
      ...options,
      "--prefix",
      target,
      "--relocate-prefix",
      folder,
      ...names.map((name) => `${name}=${version}`),
    ]);
  };
  const folder = join(CACHE, "registries", `${names[0]}-${version}`);
  return join(await cached(folder, make, `Taking ${names[0]} ${version} from conda-forge`), "bin");
}

/** conda-forge and the Go registry. Neither has Pulumi's language host or most of its plugins, so stand-ins serve for those. */
export const registries: Source = {
  name: "registries",
  pulumi: () => conda("3.125.0", "pulumi-core"),
  programs(component, version) {
    const pinned = versionsToBuild(GO_BUILDS[component]);
    if (pinned.includes(version)) return buildWithGo(GO_BUILDS[component], version);
    const isOnCondaForge = component === "kubernetes" && lte(version, NEWEST_ON_CONDA_FORGE);
    if (isOnCondaForge) return conda(version, "kubernetes-server", "kubernetes-node", "kubernetes-client");
    const fix = `Use ${pinned.join(" or ")}`;
    return refuse(VERSION_KEYS[component], `the lab cannot build ${version} from the registries`, fix);
  },
  kubernetesPlugin: () => buildWithGo(KUBERNETES_PLUGIN, "4.24.0"),
  proxmoxPlugin: async () => [],
  crane: () => conda(CRANE_VERSION, "crane"),
  helm: () => conda(HELM_VERSION, "kubernetes-helm"),
};
