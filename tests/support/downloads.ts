import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { argumentsOf } from "../../core/steps/spec";
import { CACHE } from "../../core/supply/cache";
import { serveMirror } from "../../lab/mirror";
import { publish } from "../../lab/supply/publish";
import { ROOT } from "./needs";
import { attempt } from "./project";

/** Debian's is mawk, and RHEL's is gawk. */
export const AWKS = ["/usr/bin/mawk", "/usr/bin/gawk"].filter((path) => existsSync(path));
if (AWKS.length === 0) AWKS.push("/usr/bin/awk");

/** The lab moves what it makes into place by a rename, which cannot leave the cache's file system. */
function folderInCache() {
  mkdirSync(CACHE, { recursive: true });
  return mkdtempSync(join(CACHE, "test-"));
}

/** The lab's mirror on loopback, over a folder of its own. Each program in it is a line of text. */
export class TextMirror {
  folder = folderInCache();
  root = join(this.folder, "mirror");
  requests = [];
  server;
  url;

  static async open() {
    const mirror = new TextMirror();
    mirror.server = await serveMirror(mirror.root, "127.0.0.1", 0);
    mirror.server.on("request", ({ url }) => mirror.requests.push(url));
    mirror.url = `http://127.0.0.1:${mirror.server.address().port}`;
    return mirror;
  }

  write(path, text) {
    mkdirSync(join(this.root, path, ".."), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }

  async publish(release, architecture) {
    const from = mkdtempSync(join(this.folder, "programs-"));
    const names = [release, ...(release.siblings ?? [])].flatMap(({ content }) => content.programs ?? content);
    for (const name of names) writeFileSync(join(from, name), `the program ${name}`);
    await publish(this.root, release, from, architecture);
  }

  /** Runs shell with a step's own functions and settings. Its state is in a new folder, where `place` puts files too. */
  async onHost(script, settings = {}, { awk = AWKS[0], architecture = "amd64" } = {}) {
    const home = mkdtempSync(join(this.folder, "host-"));
    for (const name of ["path", "work"]) mkdirSync(join(home, name));
    symlinkSync(awk, join(home, "path/awk"));
    const preamble = `source "$1/core/steps/step.sh"; state=$2 work=$2/work PATH=$2/path:$PATH
      uname() { echo ${architecture === "arm64" ? "aarch64" : "x86_64"}; }
      place() { install -D -m "$1" "$3" "$state$2"; }
      read_arguments "\${@:3}"`;
    const values = argumentsOf({ settings: { ...settings, mirror: settings.mirror ?? this.url } });
    return { home, ...(await attempt(["bash", "-c", `${preamble}\n${script}`, "test", ROOT, home, ...values])) };
  }

  close() {
    this.server.close();
    rmSync(this.folder, { recursive: true });
  }
}
