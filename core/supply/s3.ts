/** An S3 store, from the deploying machine. Like every download it goes through curl, which follows the proxy in the environment. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sign } from "aws4";
import { messageOf, type S3Store } from "../config";
import { sumOf } from "./bundle/lock";
import { withSpace } from "./images/layout";
import { run } from "./run";

export interface StoredObject {
  readonly key: string;
  readonly size: number;
}

export const bucketUrl = ({ endpoint, bucket }: S3Store): URL => new URL(`${endpoint}/${bucket}`);

const FLAGS = [
  "--silent",
  "--show-error",
  "--globoff",
  "--connect-timeout",
  "10",
  "--speed-limit",
  "1000",
  "--speed-time",
  "60",
];

interface Transfer {
  readonly from?: string;
  readonly to?: string;
}

async function request(store: S3Store, method: string, target: string, { from, to }: Transfer = {}): Promise<string> {
  const { origin, host, pathname } = bucketUrl(store);
  const path = pathname + target;
  const given = from === undefined ? {} : { "X-Amz-Content-Sha256": await sumOf(from) };
  const { headers = {} } = sign({ host, path, method, service: "s3", region: store.region, headers: given }, store);
  return withSpace(async (folder) => {
    const [headerFile, caFile] = [join(folder, "headers"), join(folder, "ca.crt")];
    writeFileSync(
      headerFile,
      Object.entries(headers)
        .map(([name, value]) => `${name}: ${String(value)}\n`)
        .join(""),
    );
    writeFileSync(caFile, store.ca ?? "");
    const options = [
      ...["--request", method, "--header", `@${headerFile}`, "--write-out", "%{http_code}"],
      ...(store.ca ? ["--cacert", caFile] : []),
      ...(from ? ["--upload-file", from] : []),
      ...(to ? ["--output", to] : []),
    ];
    const failure = (cause: string): Error =>
      new Error(`the store at ${origin}${pathname} did not take a ${method} (${cause})`);
    const said = await run(["curl", ...FLAGS, ...options, origin + path]).catch((error: unknown) => {
      throw failure(messageOf(error).split("\n")[1] ?? "curl failed");
    });
    if (!said.slice(-3).startsWith("2"))
      throw failure(`${said.slice(-3)} ${/<Code>([^<]*)/.exec(said)?.[1] ?? ""}`.trim());
    return said.slice(0, -3);
  });
}

/** In the order of their keys. */
export async function listObjects(store: S3Store, prefix: string): Promise<StoredObject[]> {
  const objects: StoredObject[] = [];
  for (;;) {
    const last = objects.at(-1);
    const query = new URLSearchParams({ "list-type": "2", prefix, ...(last && { "start-after": last.key }) });
    const page = await request(store, "GET", `?${query.toString()}`);
    const items = page.split("<Contents>").slice(1);
    objects.push(
      ...items.map((item) => ({
        key: /<Key>([^<]*)/.exec(item)?.[1] ?? "",
        size: Number(/<Size>(\d+)/.exec(item)?.[1]),
      })),
    );
    if (items.length === 0 || !page.includes("<IsTruncated>true"))
      return objects.sort((one, other) => (one.key < other.key ? -1 : 1));
  }
}

export const getObject = (store: S3Store, key: string, to: string): Promise<unknown> =>
  request(store, "GET", `/${key}`, { to });
export const putObject = (store: S3Store, key: string, from: string): Promise<unknown> =>
  request(store, "PUT", `/${key}`, { from });
export const deleteObject = (store: S3Store, key: string): Promise<unknown> => request(store, "DELETE", `/${key}`);
