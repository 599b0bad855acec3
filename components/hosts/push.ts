import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { Readable } from "node:stream";
import type { Route } from "../../core/inspect/login";
import { asRoot, quote, rootInput, withArguments } from "../../core/inspect/shell";
import { withSession } from "../../core/inspect/ssh";
import { sha256 } from "../steps/spec";

export interface PushOrder {
  readonly route: Route;
  readonly files: readonly { readonly path: string; readonly url: string; readonly sum: string }[];
}

const HAS = '[[ $(sha256sum <"$1") == "$2 "* ]]';
/** `read` takes no more than its line, so the bytes after the mark stay whole. */
const RECEIVE =
  'while read -r line && [[ $line != "#slipway" ]]; do :; done; mkdir -p "${1%/*}" && cat >"$1.part" && mv "$1.part" "$1"';

/** Puts files of this machine into a host's cache, where a download would have left them. */
export async function push({ route, files }: PushOrder): Promise<void> {
  await withSession(route, async (session) => {
    for (const { path, url, sum } of files) {
      const cached = `/var/lib/slipway/cache/${sha256(url).slice(0, 16)}-${basename(url)}`;
      const command = (script: string): string =>
        asRoot(route, withArguments(`bash -c ${quote(script)} slipway`, [cached, sum]));
      if ((await session.run(command(HAS), rootInput(route, ""))).code === 0) continue;
      const input = async function* (): AsyncIterable<unknown> {
        yield rootInput(route, "");
        yield* createReadStream(path);
      };
      const { code, stderr } = await session.run(command(RECEIVE), Readable.from(input()));
      if (code !== 0) throw new Error(`${path} did not reach ${route.host}: ${stderr.trim()}`);
    }
  });
}
