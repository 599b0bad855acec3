import { readFileSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../components/steps/spec";
import { refuse } from "../../core/config";
import { VERSION_KEYS } from "../../core/config/versions";
import { CACHE, cached } from "../cache";
import { run } from "../run";
import { needPackages, needProgram } from "./needs";
import { CRANE_VERSION, HELM_VERSION, type Component, type Source } from "./source";

interface GoBuild {
  readonly folder: string;
  readonly module: string;
  readonly target?: string;
  readonly renames?: readonly [from: string, to: string];
  readonly cgo?: boolean;
  readonly tag?: string;
}

const GO_BUILDS: Readonly<Record<Exclude<Component, "kubernetes">, GoBuild>> = {
  etcd: { folder: "etcd", module: "go.etcd.io/etcd/server/v3", renames: ["server", "etcd"] },
  containerd: { folder: "containerd", module: "github.com/containerd/containerd/v2" },
  cniPlugins: { folder: "cni", module: "github.com/containernetworking/plugins" },
  flannel: { folder: "flannel", module: "github.com/flannel-io/flannel", renames: ["flannel", "flanneld"], cgo: true },
  // conda-forge's build needs a newer libseccomp than Debian 12 has.
  runc: { folder: "runc", module: "github.com/opencontainers/runc", cgo: true, tag: "seccomp" },
  coredns: { folder: "coredns", module: "github.com/coredns/coredns", target: "." },
};
const KUBERNETES_PLUGIN: GoBuild = {
  folder: "kubernetes",
  module: "github.com/pulumi/pulumi-kubernetes/provider/v4",
  target: ".",
  renames: ["kubernetes", "pulumi-resource-kubernetes"],
};

export async function conda(version: string, ...names: [string, ...string[]]): Promise<string> {
  const make = async (target: string): Promise<void> => {
    needProgram("micromamba", "to take programs from conda-forge");
    const options = ["--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"];
    await run(["micromamba", "create", ...options, "--prefix", target, ...names.map((name) => `${name}=${version}`)]);
  };
  const folder = join(CACHE, "registries", `${names[0]}-${version}`);
  return join(await cached(folder, make, `Taking ${names[0]} ${version} from conda-forge`), "bin");
}

const folderOf = ({ folder }: GoBuild): string => join(__dirname, "../builds", folder);
const recipeOf = (build: GoBuild): string[] =>
  readdirSync(folderOf(build)).map((name) => readFileSync(join(folderOf(build), name), "utf8"));
const pinOf = (build: GoBuild): string | undefined =>
  new RegExp(`^(?:require)?\\s+${build.module} v(\\S+)`, "m").exec(recipeOf(build).join("\n"))?.[1];

async function go(build: GoBuild): Promise<string> {
  const { folder, target = "tool", renames, cgo, tag = "no_btrfs,no_devmapper,no_zfs" } = build;
  const cwd = folderOf(build);
  const make = async (output: string): Promise<void> => {
    needProgram("go", "to build programs from the Go registry");
    if (cgo)
      await needPackages({
        gcc: "build-essential",
        "pkg-config": "pkg-config",
        "/usr/include/seccomp.h": "libseccomp-dev",
      });
    const flags = [`-tags=${tag},netgo,osusergo`, "-trimpath", "-gcflags=all=-dwarf=false"];
    const link = `-ldflags=-s${cgo ? " -extldflags=-static" : ""}`;
    const env = { ...process.env, CGO_ENABLED: cgo ? "1" : "0" };
    await run(["go", "build", "-buildvcs=false", ...flags, link, "-o", `${output}/`, target], { cwd, env });
    if (renames) renameSync(join(output, renames[0]), join(output, renames[1]));
  };
  const output = join(CACHE, "registries", `${folder}-${sha256(...recipeOf(build)).slice(0, 8)}`);
  return cached(output, make, `Building ${renames?.[1] ?? folder} ${pinOf(build)} with Go`);
}

/** conda-forge and the Go registry. Neither has Pulumi's language host or most of its plugins, so stand-ins serve for those. */
export const registries: Source = {
  name: "registries",
  pulumi: () => conda("3.125.0", "pulumi-core"),
  programs(component, version) {
    if (component === "kubernetes") return conda(version, "kubernetes-server", "kubernetes-node", "kubernetes-client");
    const pinned = pinOf(GO_BUILDS[component]);
    if (pinned !== version) {
      refuse(VERSION_KEYS[component], `the lab cannot build ${version} from the registries`, `Use ${pinned}`);
    }
    return go(GO_BUILDS[component]);
  },
  kubernetesPlugin: () => go(KUBERNETES_PLUGIN),
  proxmoxPlugin: async () => [],
  crane: () => conda(CRANE_VERSION, "crane"),
  helm: () => conda(HELM_VERSION, "kubernetes-helm"),
};
