import { once } from "node:events";
import { createReadStream, readFileSync, realpathSync, statSync } from "node:fs";
import { createServer, type Server, type ServerResponse } from "node:http";
import { basename, join, posix } from "node:path";
import { pipeline } from "node:stream";
import { imitateUpstream } from "./supply/redirects";
import { PACKAGES_KEY, SYSTEM } from "./supply/system";
import { LAB_CONTAINERD } from "./supply/versions";

export const MIRROR_PORT = 8700;

/** What to merge under `config:` so that hosts take everything from a mirror. */
export function mirrorSettings(url: string): {
  "slipway:downloads": { mirror: string; packages: string; packagesKey: string };
  "slipway:containerd": { version: string; registries: Record<string, { mirrors: string[] }> };
} {
  return {
    "slipway:downloads": { mirror: url, packages: `${url}/packages`, packagesKey: readFileSync(PACKAGES_KEY, "utf8") },
    "slipway:containerd": {
      version: LAB_CONTAINERD,
      registries: Object.fromEntries(
        ["docker.io", "quay.io", "registry.k8s.io"].map((name) => [name, { mirrors: [url] }]),
      ),
    },
  };
}

function send(root: string, path: string, withBody: boolean, response: ServerResponse): void {
  if (path === "/v2/") return void response.end("{}");
  const file = join(path.startsWith("/packages/") ? SYSTEM : root, path);
  const found = statSync(file);
  if (!found.isFile()) throw new Error("not a file");
  response.setHeader("Content-Length", found.size);
  if (/^\/v2\/.*\/manifests\//.test(path)) {
    const { mediaType } = JSON.parse(readFileSync(file, "utf8")) as { mediaType: string };
    response.setHeader("Content-Type", mediaType).setHeader("Docker-Content-Digest", basename(realpathSync(file)));
  }
  if (withBody) pipeline(createReadStream(file), response, () => {});
  else response.end();
}

/** Serves the artifacts, a read-only image registry and the OS packages, all on one port. */
export async function serveMirror(root: string, host: string, port: number): Promise<Server> {
  const route = imitateUpstream();
  const server = createServer((request, response) => {
    try {
      const { url = "/", method } = request;
      if (method !== "GET" && method !== "HEAD") return void response.writeHead(405).end();
      const path = route(decodeURIComponent(url.split("?")[0] ?? ""), request, response);
      if (path !== undefined) send(root, posix.join("/", path), method === "GET", response);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(port, host), "listening");
  return server;
}
