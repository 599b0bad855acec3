import { Readable } from "node:stream";
import type { Route } from "../../inspect/login";
import { withSession } from "../../inspect/ssh";
import { feed } from "../../steps/push";
import type { Image } from "./archive";
import { withLayout } from "./layout";

export interface LoadOrder {
  readonly route: Route;
  readonly images: readonly Image[];
}

const CTR = "/usr/local/bin/ctr --namespace k8s.io images";
const HAS = `[[ $(${CTR} list "name==\\"$1\\"") == *" $2 "* ]]`;
const IMPORT = `exec ${CTR} import --local -`;

/** Streams the images that a node lacks into its containerd. */
export async function loadImages({ route, images }: LoadOrder): Promise<void> {
  const { create } = await import("tar");
  await withSession(route, async (session) => {
    for (const image of images) {
      if ((await feed(session, route, HAS, [image.name, image.descriptor.digest])).code === 0) continue;
      const { code, stderr } = await withLayout(image, (cwd) => {
        const archive = create({ cwd, follow: true, maxReadSize: 1 << 20 }, ["oci-layout", "index.json", "blobs"]);
        return feed(session, route, IMPORT, [], Readable.from(archive, { objectMode: false }));
      });
      if (code !== 0) throw new Error(`${route.host} did not take ${image.name}: ${stderr.trim()}`);
    }
  });
}
