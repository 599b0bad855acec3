import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { ARCHITECTURE } from "../../core/supply/source";
import { attempt, succeed } from "./project";

/**
 * Writes an archive as `docker save` did before Docker 25, which gives a repeated layer as a link. A name that ends in gz is gzipped.
 * @param fill A line of shell that fills the layer's folder.
 */
export async function dockerSave(file, name, fill) {
  mkdirSync(dirname(file), { recursive: true });
  const cwd = mkdtempSync(join(dirname(file), ".save-"));
  const script = `mkdir root a b; (cd root; ${fill}); tar --remove-files -cf a/layer.tar -C root .`;
  await succeed(attempt(["bash", "-ec", script], { cwd }));
  symlinkSync("../a/layer.tar", join(cwd, "b/layer.tar"));
  const hash = createHash("sha256");
  await pipeline(createReadStream(join(cwd, "a/layer.tar")), hash);
  const rootfs = { type: "layers", diff_ids: Array(2).fill(`sha256:${hash.digest("hex")}`) };
  writeFileSync(
    join(cwd, "config.json"),
    JSON.stringify({ architecture: ARCHITECTURE, os: "linux", config: { Env: ["PATH=/bin"] }, rootfs }),
  );
  writeFileSync(
    join(cwd, "manifest.json"),
    JSON.stringify([{ Config: "config.json", RepoTags: [name], Layers: ["a/layer.tar", "b/layer.tar"] }]),
  );
  await succeed(attempt(["tar", "-caf", file, "a", "b", "config.json", "manifest.json"], { cwd }));
  rmSync(cwd, { recursive: true });
}
