/** Downloads to the deploying machine. It uses curl, since Node's `fetch` ignores the proxy in the environment. */
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export interface DownloadOptions {
  /** Makes one try of at most this long. Otherwise a failure that may pass is tried again. */
  readonly seconds?: number;
  /** In place of the one in the environment. */
  readonly proxy?: string;
}

const FLAGS = ["--silent", "--show-error", "--fail", "--location", "--globoff"];
const UNLESS_STALLED = ["--connect-timeout", "15", "--speed-limit", "1000", "--speed-time", "60"];
const PAUSES = [1000, 2000, 4000];

export const throughMirror = (url: string, mirror?: string): string =>
  mirror === undefined ? url : `${mirror}/${url.replace("https://", "")}`;

/** A failure's message is what curl said. */
export async function download(url: string, { seconds, proxy }: DownloadOptions = {}): Promise<Buffer> {
  const words = [...FLAGS, ...(seconds === undefined ? UNLESS_STALLED : ["--max-time", `${seconds}`]), url];
  // The proxy may hold a password, which the list of processes would show as an argument.
  const env = { ...process.env, ...(proxy && { http_proxy: proxy, https_proxy: proxy }) };
  // curl cannot take back what it has written to a pipe, so each try is a new curl.
  for (const pauses = seconds === undefined ? [...PAUSES] : []; ; await sleep(pauses.shift())) {
    try {
      return (await promisify(execFile)("curl", words, { env, encoding: "buffer", maxBuffer: Infinity })).stdout;
    } catch (error) {
      const { code, stderr } = error as { code: unknown; stderr?: Buffer };
      if (code === "ENOENT") throw new Error("curl is not on PATH");
      const said = stderr?.toString().trim().split("\n")[0] || `curl failed with ${String(code)}`;
      if (pauses.length === 0 || /error: 40[0-7]/.test(said)) throw new Error(said);
    }
  }
}
