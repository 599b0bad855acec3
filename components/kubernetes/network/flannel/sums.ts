/**
 * Flannel publishes no checksums, so they come from GitHub's API, which answers an address 60 times an hour.
 * The deploying machine therefore asks once for all the nodes that a run installs Flannel on.
 */
import { basename } from "node:path";
import { messageOf, nodesOf, refuse, type Downloads, type Problem, type Text } from "../../../../core/config";
import { VERSION_KEYS } from "../../../../core/config/versions";
import { factsOf, type Plan } from "../../../../core/plan";
import { artifactsOf, urlsOf } from "../../../../core/supply/artifacts";
import { download, throughMirror } from "../../../../core/supply/download";
import { listOfRelease, sumIn } from "../../../../core/supply/sums";

type Situation = Pick<Plan, "cluster" | "versions" | "record" | "inspections">;

/** So few nodes may ask for themselves, and leave most of the hour's requests to their neighbours. */
const FEW_NODES = 10;
const PATIENCE_SECONDS = 8;

/** The URL that each node will download in this run, unless its checksum is pinned. */
function unpinnedDownloads({ cluster, versions, record, inspections }: Situation): string[] {
  const { checksums, bundle } = cluster.downloads;
  if (cluster.kubernetes.cni !== "flannel" || bundle !== undefined) return [];
  return nodesOf(cluster).flatMap(({ name }) => {
    const facts = factsOf(inspections, name);
    const hasIt = facts?.steps.prepare !== undefined && record?.versions.flannel === versions.flannel;
    if (hasIt || inspections.get(name)?.state === "unreachable") return [];
    const url = artifactsOf(versions).flannel.url.replace(
      "{arch}",
      facts?.architecture === "aarch64" ? "arm64" : "amd64",
    );
    return (checksums[url] ?? checksums[basename(url)]) === undefined ? url : [];
  });
}

/** By this machine's own way out, or else by the hosts' proxy. */
async function releaseAt(url: string, { proxy }: Downloads): Promise<string> {
  const answer = await download(url, { seconds: PATIENCE_SECONDS }).catch((error: unknown) =>
    proxy === undefined ? Promise.reject(error) : download(url, { seconds: PATIENCE_SECONDS, proxy }),
  );
  const list = listOfRelease(String(answer));
  if (list === undefined) throw new Error("its answer is no release");
  return list;
}

/** Gives the sums by file name. Where this machine gets no answer there are none, and each node asks for itself. */
export async function askForFlannelSums(plan: Situation): Promise<{ sums: Text; warnings: Problem[] }> {
  const { downloads } = plan.cluster;
  const { flannel } = artifactsOf(plan.versions);
  const wanted = unpinnedDownloads(plan);
  const [first] = wanted;
  if (first === undefined || flannel.sums === undefined) return { sums: {}, warnings: [] };
  const pin = (url: string): string => `Set slipway:downloads.checksums for ${basename(url)} to the SHA-256 of ${url}`;
  const source = throughMirror(flannel.sums, downloads.mirror);
  let list: string;
  try {
    list = await releaseAt(source, downloads);
  } catch (error) {
    const what = `this machine cannot read ${source} (${messageOf(error)}), so ${wanted.length} nodes will each ask GitHub, which allows an address 60 requests an hour`;
    const isAtRisk = downloads.mirror === undefined && wanted.length > FEW_NODES;
    return { sums: {}, warnings: isAtRisk ? [{ where: "Flannel's checksum", what, fix: pin(first) }] : [] };
  }
  const lacking = wanted.find((url) => sumIn(list, basename(url)) === undefined);
  if (lacking !== undefined) {
    const what = `the release of Flannel ${plan.versions.flannel} has no checksum for ${basename(lacking)}`;
    refuse(VERSION_KEYS.flannel, what, `${pin(lacking)}, or use another version`);
  }
  const names = urlsOf(flannel).map((url) => basename(url));
  const sums = names.map((name) => [name, sumIn(list, name)]).filter(([, sum]) => sum !== undefined);
  return { sums: Object.fromEntries(sums) as Text, warnings: [] };
}
