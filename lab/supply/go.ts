import { readFileSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { major, minor } from "semver";
import { sha256 } from "../../core/steps/spec";
import type { Text } from "../../core/config";
import { CACHE, cached } from "../../core/supply/cache";
import { run } from "../../core/supply/run";
import { needPackages, needProgram } from "./needs";
import { packagePath } from "../../core/package";

/** Programs that are built from the Go registry. `lab/builds/NAME/VERSION` pins the modules of each version. */
export interface GoBuild {
  readonly name: string;
  /** The default is all the tools that `go.mod` lists. */
  readonly target?: string;
  readonly renames?: readonly [from: string, to: string];
  readonly cgo?: boolean;
  readonly tag?: string;
  /** What upstream's release has the linker set. */
  readonly variables?: (version: string) => Text;
}

const BUILDS = packagePath("lab/builds");

/** Without these a program calls itself v0.0.0, and kubeadm and the API server choose their behaviour by version. */
export function kubernetesVersionVariables(version: string): Text {
  const values = { gitVersion: `v${version}`, gitMajor: major(version), gitMinor: minor(version) };
  return Object.fromEntries(
    ["k8s.io/component-base/version", "k8s.io/client-go/pkg/version"].flatMap((path) =>
      Object.entries(values).map(([name, value]) => [`${path}.${name}`, `${value}`]),
    ),
  );
}

export const versionsToBuild = ({ name }: GoBuild): string[] => readdirSync(join(BUILDS, name));

/** Runs `go build`, or `go test -c`, with the flags that all builds share, so that they share Go's cache too. */
export async function runGo(build: GoBuild, version: string, verb: readonly string[], output: string): Promise<void> {
  const { name, target = "tool", cgo, tag = "no_btrfs,no_devmapper,no_zfs", variables } = build;
  needProgram("go", "to build programs from the Go registry");
  if (cgo) {
    await needPackages({
      gcc: "build-essential",
      "pkg-config": "pkg-config",
      "/usr/include/seccomp.h": "libseccomp-dev",
    });
  }
  const link = [
    ...(cgo ? ["-s", "-extldflags=-static"] : ["-s"]),
    ...Object.entries(variables?.(version) ?? {}).map((pair) => `-X ${pair.join("=")}`),
  ];
  const flags = [`-tags=${tag},netgo,osusergo`, "-trimpath", "-gcflags=all=-dwarf=false", `-ldflags=${link.join(" ")}`];
  // The compiler otherwise spends about a quarter of its time on collecting garbage.
  const env = { GOGC: "400", ...process.env, CGO_ENABLED: cgo ? "1" : "0" };
  const cwd = join(BUILDS, name, version);
  await run(["go", ...verb, "-buildvcs=false", ...flags, "-o", `${output}/`, ...target.split(" ")], { cwd, env });
}

/** Gives the folder that holds the programs. */
export async function buildWithGo(build: GoBuild, version: string): Promise<string> {
  const { name, renames } = build;
  const folder = join(BUILDS, name, version);
  const recipe = readdirSync(folder).map((file) => readFileSync(join(folder, file), "utf8"));
  const make = async (output: string): Promise<void> => {
    await runGo(build, version, ["build"], output);
    if (renames) renameSync(join(output, renames[0]), join(output, renames[1]));
  };
  const output = join(CACHE, "registries", `${name}-${sha256(...recipe).slice(0, 8)}`);
  return cached(output, make, `Building ${name} ${version} with Go`);
}
