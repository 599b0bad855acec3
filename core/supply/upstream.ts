import { createHash } from "node:crypto";
import { copyFileSync, cpSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { artifactsOf, crictlOf, kubernetesArtifact, type Artifact } from "./artifacts";
import { sumIn } from "./sums";
import { messageOf, refuse } from "../config";
import type { Versions } from "../config/versions";
import { dependencies } from "slipway/package.json";
import { CACHE, cached, withScratch } from "./cache";
import { run } from "./run";
import { ARCHITECTURE, CRANE_VERSION, HELM_VERSION, KUBERNETES_PROGRAMS, type Component, type Source } from "./source";

export type Download = (url: string) => Promise<Buffer>;

const release = (repository: string, version: string): string =>
  `https://github.com/${repository}/releases/download/v${version}`;

/** The state of a stack that release 7493190 built has resources of this plugin, which Pulumi loads to drop them. */
export const PROXMOX_VERSION = "8.6.0";

function plugin(name: "command" | "tls" | "kubernetes" | "proxmoxve"): Artifact {
  const [owner, own] =
    name === "proxmoxve" ? ["muhlba91", PROXMOX_VERSION] : ["pulumi", dependencies[`@pulumi/${name}`]];
  const [folder, program] = [release(`${owner}/pulumi-${name}`, own), `pulumi-resource-${name}`];
  return { url: `${folder}/${program}-v${own}-linux-{arch}.tar.gz`, programs: { [program]: program } };
}

function craneArtifact(): Artifact {
  const folder = release("google/go-containerregistry", CRANE_VERSION);
  const url = `${folder}/go-containerregistry_Linux_${ARCHITECTURE === "amd64" ? "x86_64" : "arm64"}.tar.gz`;
  return { url, sums: `${folder}/checksums.txt`, programs: { crane: "crane" } };
}

function helmArtifact(): Artifact {
  const url = `https://get.helm.sh/helm-v${HELM_VERSION}-linux-{arch}.tar.gz`;
  return { url, sums: `${url}.sha256sum`, programs: { "linux-{arch}/helm": "helm" } };
}

function pulumiArtifacts(): Artifact[] {
  const version = dependencies["@pulumi/pulumi"];
  const cli = release("pulumi/pulumi", version);
  return [
    {
      url: `${cli}/pulumi-v${version}-linux-${process.arch}.tar.gz`,
      sums: `${cli}/pulumi-${version}-checksums.txt`,
      programs: { pulumi: "." },
    },
    plugin("command"),
    plugin("tls"),
  ];
}

function artifacts(component: Component, version: string): Artifact[] {
  if (component === "kubernetes") return KUBERNETES_PROGRAMS.map((name) => kubernetesArtifact(version, name));
  if (component === "crictl") return crictlOf({ crictl: version });
  if (component !== "coredns") return [artifactsOf({ [component]: version } as unknown as Versions)[component]];
  const url = `${release("coredns/coredns", version)}/coredns_${version}_linux_{arch}.tgz`;
  return [{ url, sums: `${url}.sha256`, programs: { coredns: "coredns" } }];
}

async function unpack(download: Download, { url, sums, programs }: Artifact, folder: string): Promise<void> {
  const own = (pattern: string): string => pattern.replaceAll("{arch}", ARCHITECTURE);
  const get = (pattern: string): Promise<Buffer> =>
    download(own(pattern)).catch((error: unknown) =>
      refuse(own(pattern), `it cannot be downloaded (${messageOf(error)})`, "Run this again, or set HTTPS_PROXY"),
    );
  const bytes = await get(url);
  const found = createHash("sha256").update(bytes).digest("hex");
  if (sums !== undefined && sumIn(String(await get(sums)), basename(own(url))) !== found) {
    refuse(own(url), `its checksum ${found} is not the one in ${own(sums)}`, "Check its source, and run this again");
  }
  await withScratch(async (scratch) => {
    const file = join(scratch, "download");
    writeFileSync(file, bytes, { mode: 0o755 });
    if (programs["-"] !== undefined) return copyFileSync(file, join(folder, basename(programs["-"])));
    await run(["tar", "--extract", "--gzip", "--no-same-owner", "--file", file, "--directory", scratch]);
    for (const [member, path] of Object.entries(programs)) {
      const from = join(scratch, own(member));
      cpSync(from, join(folder, basename(path)), { recursive: true });
    }
  });
}

/** The projects' own releases, with Pulumi's real language host and plugins. */
export function upstream(download: Download, root = join(CACHE, "upstream")): Source {
  const gather = (name: string, wanted: readonly Artifact[]): Promise<string> => {
    const make = async (folder: string): Promise<void> => {
      mkdirSync(folder);
      for (const artifact of wanted) await unpack(download, artifact, folder);
    };
    return cached(join(root, name), make, `Downloading ${name}`);
  };
  const pulumi = ["pulumi", ...(["pulumi", "command", "tls"] as const).map((name) => dependencies[`@pulumi/${name}`])];
  return {
    name: "upstream",
    pulumi: () => gather(pulumi.join("-"), pulumiArtifacts()),
    kubernetesPlugin: () => gather(`kubernetes-plugin-${dependencies["@pulumi/kubernetes"]}`, [plugin("kubernetes")]),
    crane: () => gather(`crane-${CRANE_VERSION}`, [craneArtifact()]),
    proxmoxPlugin: async () => [await gather(`proxmox-plugin-${PROXMOX_VERSION}`, [plugin("proxmoxve")])],
    helm: () => gather(`helm-${HELM_VERSION}`, [helmArtifact()]),
    programs: (component, version) => gather(`${component}-${version}`, artifacts(component, version)),
  };
}

/** Says why the projects' releases cannot be reached from this machine, if they cannot. */
export async function upstreamFailures(probe: Download): Promise<string[]> {
  const urls = [pulumiArtifacts()[0]?.sums, kubernetesArtifact("1.34.3", "kubectl").sums];
  const failures = urls.map(async (pattern = "") => {
    const url = pattern.replace("{arch}", ARCHITECTURE);
    return probe(url).then(
      () => [],
      (error: unknown) => [`${url} (${messageOf(error)})`],
    );
  });
  return (await Promise.all(failures)).flat();
}
