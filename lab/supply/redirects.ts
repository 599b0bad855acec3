/** What upstream's servers do before they send a file: they redirect, and GitHub's API counts its callers. */
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";

const GITHUB_RELEASE = /^\/github\.com\/[^/]+\/[^/]+\/releases\/download\//;
const GITHUB_ASSETS = "/release-assets.githubusercontent.com/github-production-release-asset/";
const BLOB = /^\/v2\/.+\/blobs\/sha256:/;
const BLOB_STORE = "/storage/containers/images/";
const KUBERNETES_CDN = "/cdn.dl.k8s.io/";
const API_REQUESTS_AN_HOUR = 60;
const HOUR = 3_600_000;

/** Gives the path of the file to send, or nothing if it has answered the request itself. */
type Route = (path: string, request: IncomingMessage, response: ServerResponse) => string | undefined;

export function imitateUpstream(): Route {
  const signature = randomUUID();
  const apiRequests = new Map<string | undefined, number[]>();

  function isWithinLimit(address: string | undefined): boolean {
    const recent = (apiRequests.get(address) ?? []).filter((time) => time > Date.now() - HOUR);
    if (recent.length >= API_REQUESTS_AN_HOUR) return false;
    apiRequests.set(address, [...recent, Date.now()]);
    return true;
  }

  return (path, { url = "", headers, socket }, response) => {
    const redirect = (to: string, status = 302): undefined =>
      void response.writeHead(status, { Location: `http://${headers.host}${to}` }).end();
    const forbid = (message: string): undefined => void response.writeHead(403).end(JSON.stringify({ message }));
    // Such an address does not end in the file's name, and works only with its query.
    const signed = (store: string): string =>
      `${store}${Buffer.from(path).toString("base64url")}?sp=r&sig=${signature}`;

    if (GITHUB_RELEASE.test(path)) return redirect(signed(GITHUB_ASSETS));
    if (BLOB.test(path)) return redirect(signed(BLOB_STORE), 307);
    const store = [GITHUB_ASSETS, BLOB_STORE].find((each) => path.startsWith(each));
    if (store !== undefined) {
      const file = Buffer.from(path.slice(store.length), "base64url").toString();
      return url.endsWith(`&sig=${signature}`) ? file : forbid("The signature is missing");
    }
    if (path.startsWith("/dl.k8s.io/")) return redirect(`/cdn.${url.slice(1)}`);
    if (path.startsWith(KUBERNETES_CDN)) return path.replace("/cdn.", "/");
    if (path.startsWith("/api.github.com/") && !isWithinLimit(socket.remoteAddress))
      return forbid(`API rate limit exceeded for ${socket.remoteAddress}.`);
    return path;
  };
}
