import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../core/steps/spec";
import { CACHE, cached } from "../../core/supply/cache";
import { run } from "../../core/supply/run";
import { buildWithGo, kubernetesVersionVariables, runGo } from "../../lab/supply/go";
import { publishImage } from "../../lab/supply/images";
import { registries } from "../../lab/supply/registries";
import { stockOf } from "../../lab/supply/stock";
import { ROOT } from "../support/needs";

const BUILD = { name: "conformance", variables: kubernetesVersionVariables };
const SCRIPT = join(__dirname, "images.sh");

/** Gives upstream's unchanged test suite, and the program that runs it. */
export async function buildSuite(version) {
  const programs = await buildWithGo(BUILD, version);
  const suite = { ...BUILD, target: "k8s.io/kubernetes/test/e2e" };
  const make = (folder) => runGo(suite, version, ["test", "-c", "-vet=off"], folder);
  const folder = await cached(`${programs}-suite`, make, `Building the end-to-end tests of Kubernetes ${version}`);
  return { programs, ginkgo: join(programs, "ginkgo"), suite: join(folder, "e2e.test") };
}

/**
 * Puts into the mirror a stand-in for each image that the conformance tests use, under the tags that the suite asks for.
 * @param ownShell Publishes only the busybox image, with busybox's shell in place of bash. One test compares a message of that shell.
 */
export async function publishTestImages({ programs, suite }, versions, ownShell = false) {
  const make = async (folder) => {
    const cwd = join(ROOT, "lab/builds/conformance", versions.kubernetes);
    const source = (await run(["go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/kubernetes"], { cwd })).trim();
    await run(["unshare", "--mount", "bash", SCRIPT, folder, programs, join(source, "test/images")]);
  };
  const digest = sha256(programs, readFileSync(SCRIPT, "utf8")).slice(0, 8);
  const folder = await cached(join(CACHE, `conformance-images-${digest}`), make, "Putting the test images together");
  const of = (...names) => ({ layers: names.map((name) => join(folder, name)) });
  const agnhost = (command, ...more) => ({ ...of("debian", "agnhost", ...more), entrypoint: ["/agnhost"], command });
  const etcd = join(await registries.programs("etcd", versions.etcd), "etcd");
  const images = {
    agnhost: agnhost(["pause"]),
    kitten: agnhost(["test-webserver"], "kitten"),
    nautilus: agnhost(["test-webserver"], "nautilus"),
    busybox: { ...of("busybox"), command: ["sh"], links: ownShell ? { "bin/sh": "busybox" } : {} },
    nonroot: { ...of("busybox"), command: ["sh"], user: "1234" },
    nonewprivs: { ...of("busybox", "nonewprivs"), command: ["nnp"] },
    "glibc-dns-testing": { ...of("debian"), command: ["bash"] },
    nginx: { ...of("debian", "nginx"), command: ["nginx", "-g", "daemon off;"] },
    "sample-apiserver": { ...of("sample-apiserver"), entrypoint: ["/sample-apiserver"] },
    etcd: { ...of("busybox"), files: { "usr/local/bin/etcd": etcd } },
  };
  const listed = await run([suite, "--list-images"]);
  for (const [, name, last, tag] of listed.matchAll(/^registry\.k8s\.io\/((?:\S+\/)?(\S+)):(\S+)$/gm)) {
    if (!(last in images) || (ownShell && last !== "busybox")) continue;
    // The mirror keeps a tag as it was first published, even when the script has changed since.
    rmSync(join(stockOf("registries"), "v2", name, "manifests", tag), { force: true });
    await publishImage(stockOf("registries"), { name, tag, files: {}, ...images[last] });
  }
}
