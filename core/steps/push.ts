import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { Readable } from "node:stream";
import type { Route } from "../inspect/login";
import { asRoot, quote, rootInput, withArguments } from "../inspect/shell";
import type { Outcome, Session } from "../inspect/ssh";
import { sha256 } from "./spec";

/** A file of this machine that a host takes in place of a download. */
export interface Carried {
  readonly path: string;
  readonly url: string;
  readonly sum: string;
}

const HAS = '[[ $(sha256sum <"$1") == "$2 "* ]]';
const RECEIVE = 'mkdir -p "${1%/*}" && cat >"$1.part" && mv "$1.part" "$1"';
/** `read` takes no more than its line, so the bytes after the delimiter stay whole. */
const TO_DELIMITER = 'while read -r line && [[ $line != "#slipway" ]]; do :; done';

/** Runs a line of shell as root, with these bytes as its input. */
export function feed(
  session: Session,
  route: Route,
  script: string,
  values: readonly string[],
  bytes?: Readable,
): Promise<Outcome> {
  const input = async function* (): AsyncIterable<unknown> {
    yield rootInput(route, "");
    yield* bytes ?? [];
  };
  const command = withArguments(`bash -c ${quote(`${TO_DELIMITER}; ${script}`)} slipway`, values);
  return session.run(asRoot(route, command), Readable.from(input(), { objectMode: false }));
}

/** Puts files of this machine into a host's cache, where a download would have left them. */
export async function push(session: Session, route: Route, files: readonly Carried[]): Promise<void> {
  for (const { path, url, sum } of files) {
    const values = [`/var/lib/slipway/cache/${sha256(url).slice(0, 16)}-${basename(url)}`, sum];
    if ((await feed(session, route, HAS, values)).code === 0) continue;
    const { code, stderr } = await feed(session, route, RECEIVE, values, createReadStream(path));
    if (code !== 0) throw new Error(`${path} did not reach ${route.host}: ${stderr.trim()}`);
  }
}
