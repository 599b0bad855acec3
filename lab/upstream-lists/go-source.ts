import { readFileSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../../core/supply/run";

const folders = new Map<string, Promise<string>>();

/** The folder of a package such as `k8s.io/kubelet/config/v1beta1`, as of one Kubernetes release. */
export async function packageFolder(path: string, release: string): Promise<string> {
  const [host, name, ...below] = path.split("/");
  // Kubernetes 1.X.Y publishes its libraries as v0.X.Y.
  const module = `${host}/${name}@v${name === "kubernetes" ? release : release.replace(/^1/, "0")}`;
  const download = async (): Promise<string> =>
    (JSON.parse(await run(["go", "mod", "download", "-json", module], { cwd: tmpdir() })) as { Dir: string }).Dir;
  const folder = folders.get(module) ?? download();
  folders.set(module, folder);
  return join(await folder, ...below);
}

/** The text of each of a package's files, but for its tests. */
export async function sourcesOf(path: string, release: string, { recursive = false } = {}): Promise<string[]> {
  const folder = await packageFolder(path, release);
  return readdirSync(folder, { recursive, encoding: "utf8" })
    .filter((file) => /(?<!_test|\.pb)\.go$/.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8"));
}
