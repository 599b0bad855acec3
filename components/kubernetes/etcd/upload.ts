import { createHash } from "node:crypto";
import { withRole, type Cluster, type Host } from "../../../core/config";
import { quote } from "../../../core/inspect/shell";
import type { HostFile } from "../../../core/steps/spec";
import { noProxy } from "../../../core/supply/artifacts";
import { bucketUrl } from "../../../core/supply/s3";
import { macKeyOf, snapshotPrefix } from "../../../core/supply/stored-backups";

/** What upload.sh reads. It has the key of the snapshots, which this host holds unencrypted anyway, and not the passphrase. */
export function uploadSecrets(cluster: Cluster, clusterId: string, host: Host, snapshotKey: string): HostFile[] {
  const [store, { proxy }] = [cluster.etcd.backup?.s3, cluster.downloads];
  if (store === undefined) return [];
  const { origin, pathname } = bucketUrl(store);
  const secret = Buffer.from(`AWS4${store.secretAccessKey}`);
  const variables = {
    ...{ origin, bucket_path: pathname, region: store.region, ca: store.ca ?? "", key_id: store.accessKeyId },
    // HMAC takes the hash of a key that is longer than a block.
    signing_key: (secret.length > 64 ? createHash("sha256").update(secret).digest() : secret).toString("hex"),
    ...{
      prefix: snapshotPrefix(store, clusterId),
      node: host.name,
      keep: String(store.keep * withRole(cluster, "etcd").length),
    },
    ...{ snapshot_key: snapshotKey, mac_key: macKeyOf(snapshotKey).toString("hex") },
    ...(proxy && { "export http_proxy": proxy, "export https_proxy": proxy, "export no_proxy": noProxy(cluster) }),
  };
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${quote(value)}\n`);
  return [{ path: "/etc/etcd/s3.env", content: lines.join("") }];
}
