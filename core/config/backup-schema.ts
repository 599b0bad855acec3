/** The keys of `slipway:etcd.backup`. */
import { SNAPSHOT_DIRECTORY } from "./cluster";
import { certificates } from "./files";
import { section } from "./sections";
import * as is from "./values";

export const s3Values = {
  endpoint: is.url(["https", "http"]),
  bucket: is.matching(/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/, "Use a bucket's name, with no s3:// and no path"),
  // These characters need no escape in a URL, a signature or XML.
  prefix: is.scalar("Use letters, digits and . _ - with slashes between them", (text) => {
    const parts = text.split("/").filter(Boolean);
    return parts.every((part) => /^[\w-][\w.-]*$/.test(part)) ? parts.map((part) => `${part}/`).join("") : undefined;
  }),
  region: is.matching(/^[\w-]+$/, "Use a region's name, as in us-east-1"),
};

export const DEFAULT_REGION = "us-east-1";

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function backupSchema(directory: string) {
  return section({
    schedule: is.calendar.default("daily"),
    keep: is.whole(1, 10000).default(7),
    directory: is.hostPath.default(SNAPSHOT_DIRECTORY),
    s3: section({
      endpoint: s3Values.endpoint.default(""),
      bucket: s3Values.bucket.default(""),
      prefix: s3Values.prefix.default(""),
      region: s3Values.region.default(DEFAULT_REGION),
      accessKeyId: is.matching(/^\S+$/, "Use the key's ID, with no spaces").default(""),
      secretAccessKey: is.matching(/^\S+$/, "Use the secret key, with no spaces").default(""),
      ca: certificates(directory).optional(),
      keep: is.whole(1, 10000).default(30),
    }).optional(),
  });
}
