import { ok } from "node:assert";
import { statSync } from "node:fs";
import { join } from "node:path";
import { dockerSave } from "../support/images";
import { ROOT } from "../support/needs";
import { SLIPWAY, succeed } from "../support/project";
import { startRegistry } from "../support/registry";
import { costOf, withBench } from "./measure";

const MOST_MEGABYTES = 300;

/** The two halves of a push, as a run does them: the program reads the archive, and a command of its own sends it. */
export const push = (note) =>
  withBench(true, async (bench) => {
    const registry = await startRegistry(bench, "127.0.0.1");
    await dockerSave(bench.path("large.tar"), "example.com/large:1", "head -c 2G /dev/urandom >noise");
    note("Archive, MB", statSync(bench.path("large.tar")).size / 1e6);
    const reader = `require(process.argv[1]).imagesIn("large.tar").then(([image]) => fs.writeFileSync("image.json", JSON.stringify(image)))`;
    const read = await costOf(bench, [
      "node",
      "--require",
      "tsx/cjs",
      "-e",
      reader,
      join(ROOT, "core/supply/images/archive.ts"),
    ]);
    const image = JSON.parse(await succeed(bench.run(["cat", "image.json"])));
    const sent = await costOf(bench, ["node", SLIPWAY, "internal", "image"], {
      input: JSON.stringify({ registry, image }),
    });
    for (const [half, { seconds, megabytes }] of Object.entries({ Reading: read, Pushing: sent })) {
      note(`${half} it, s`, seconds);
      note(`${half} it, MB`, megabytes);
      ok(megabytes < MOST_MEGABYTES, `${half} took over ${MOST_MEGABYTES} MB`);
    }
    const link = bench.path("their-registry/docker/registry/v2/repositories/large/_manifests/tags/1/current/link");
    ok((await succeed(bench.run(["cat", link]))) === image.descriptor.digest, "The registry has another digest");
  });
