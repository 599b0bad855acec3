/** Reads what upstreams publish as checksums. `published_sum` in downloads.sh reads the same forms on a host. */
import { z } from "zod";

const LINE = /^\s*([\da-f]{64})(?:\s+(?:\S*[*/])?(\S+))?\s*$/i;
const releaseSchema = z.object({ assets: z.array(z.object({ name: z.string(), digest: z.string().nullish() })) });

/** The assets of a release in GitHub's API as a list of sums, or nothing if the text is no such release. */
export function listOfRelease(text: string): string | undefined {
  try {
    const { assets } = releaseSchema.parse(JSON.parse(text));
    return assets
      .map(({ name, digest }) => (digest?.startsWith("sha256:") ? `${digest.slice(7)} ${name}` : ""))
      .join("\n");
  } catch {
    return undefined;
  }
}

/** The SHA-256 of the named file, from a bare sum, a list of sums and names that may be signed, or a GitHub release. */
export function sumIn(text: string, name: string): string | undefined {
  const lines = (listOfRelease(text) ?? text).split("\n").map((line) => LINE.exec(line));
  const bare = lines.filter((line) => line !== null && line[2] === undefined);
  const line = lines.find((each) => each?.[2] === name) ?? (bare.length === 1 ? bare[0] : undefined);
  return line?.[1]?.toLowerCase();
}
