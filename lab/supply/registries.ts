import { readFileSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../components/steps/spec";
import { refuse } from "../../core/config";
import { VERSION_KEYS } from "../../core/config/versions";
import { CACHE, cached } from "../cache";
import { run } from "../run";
import { needPackages, needProgram } from "./needs";
import type { Component, Source } from "./source";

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

export async function conda(version: string, ...names: [string, ...string[]]): Promise<string> {
  const make = async (target: string): Promise<void> => {
    needProgram("micromamba", "to take programs from conda-forge");
    const options = ["--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"];
    await run(["micromamba", "create", ...options, "--prefix", target, ...names.map((name) => `${name}=${version}`)]);
  };
  const folder = join(CACHE, "registries", `${names[0]}-${version}`);
  return join(await cached(folder, make, `Taking ${names[0]} ${version} from conda-forge`), "bin");
}

async function go(component: keyof typeof GO_BUILDS, version: string): Promise<string> {
  const { folder, module, target = "tool", renames, cgo, tag = "no_btrfs,no_devmapper,no_zfs" } = GO_BUILDS[component];
  const cwd = join(__dirname, "../builds", folder);
  const recipe = readdirSync(cwd).map((name) => readFileSync(join(cwd, name), "utf8"));
  const pinned = new RegExp(`^(?:require)?\\s+${module} v(\\S+)`, "m").exec(recipe.join("\n"))?.[1];
  if (pinned !== version) {
    refuse(VERSION_KEYS[component], `the lab cannot build ${version} from the registries`, `Use ${pinned}`);
  }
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
  const output = join(CACHE, "registries", `${folder}-${sha256(...recipe).slice(0, 8)}`);
  return cached(output, make, `Building ${folder} ${version} with Go`);
}

/** conda-forge and the Go registry. Neither has Pulumi's language host or plugins, so stand-ins serve for those. */
export const registries: Source = {
  name: "registries",
  pulumi: () => conda("3.125.0", "pulumi-core"),
  programs(component, version) {
    if (component === "kubernetes") return conda(version, "kubernetes-server", "kubernetes-node", "kubernetes-client");
    return go(component, version);
  },
};
