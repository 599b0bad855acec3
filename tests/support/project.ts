import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { overlay } from "../../core/config/overlay";
import { CACHE } from "../../core/supply/cache";
import { ROOT } from "./needs";
import { secured } from "./secrets";

export const SLIPWAY = join(ROOT, "bin/slipway.js");

/** Starts a command. `done` gives its exit code, its output, and both of its streams as `said`. An `input` of null leaves stdin open. */
export function launch([program, ...values], { input = "", ...options } = {}) {
  const child = spawn(program, values, options);
  const result = { code: undefined, stdout: "", said: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => ((result.stdout += text), (result.said += text)));
  child.stderr.setEncoding("utf8").on("data", (text) => (result.said += text));
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  return { child, result, done: once(child, "close").then(([code]) => ({ ...result, code })) };
}

export const attempt = (command, options?) => launch(command, options).done;

export async function succeed(pending) {
  const { code, stdout, said } = await pending;
  if (code !== 0) throw new Error(`Exit code ${code}:\n${said.replace(/^(@ .*|.* tls:.*)\n/gm, "").slice(-12_000)}`);
  return stdout.trim();
}

export async function refused(pending) {
  const { code, said } = await pending;
  if (code === 0) throw new Error(`It should have failed:\n${said.slice(-4000)}`);
  return said;
}

/** A Pulumi project in a folder of its own, which runs this checkout's program and has a home of its own. */
export class Project {
  folder = mkdtempSync(join(tmpdir(), "slipway-test-"));
  /** Everything that Pulumi has printed. */
  transcript = "";
  env;
  /** The words that come before `pulumi`. */
  launcher = [];

  constructor(env = {}) {
    copyFileSync(join(ROOT, "Pulumi.yaml"), this.path("Pulumi.yaml"));
    for (const name of ["program.js", "package.json", "node_modules"]) symlinkSync(join(ROOT, name), this.path(name));
    for (const name of ["home", "state"]) mkdirSync(this.path(name));
    this.env = {
      ...process.env,
      PULUMI_HOME: this.path("home/.pulumi"),
      PULUMI_BACKEND_URL: `file://${this.path("state")}?metadata=skip`,
      PULUMI_CONFIG_PASSPHRASE: "tests",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
      ...env,
      HOME: this.path("home"),
      SLIPWAY_CACHE: CACHE,
      SSH_AUTH_SOCK: undefined,
    };
  }

  path(...names) {
    return join(this.folder, ...names);
  }

  write(name, content, mode = 0o600) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content, { mode });
    return this.path(name);
  }

  launch(command, options = {}) {
    return launch(command, { cwd: this.folder, env: this.env, ...options });
  }

  run(command, options = {}) {
    return this.launch(command, options).done;
  }

  async pulumi(...words) {
    const result = await this.run([...this.launcher, "pulumi", ...words, "--non-interactive"]);
    this.transcript += result.said;
    return result;
  }

  slipway(...words) {
    return this.run(["node", SLIPWAY, ...words]);
  }

  /** Makes the stack if need be, selects it, and gives it the layers of config, each laid over the one before. */
  async stack(name, ...layers) {
    await succeed(this.pulumi("stack", "select", "--create", name));
    this.stackFile = `Pulumi.${name}.yaml`;
    this.configure(() => layers.reduce(overlay, {}));
  }

  /**
   * Changes the selected stack's config: a function gives the new one, and anything else is laid over it.
   * Secrets go into the file as secure values, since a preview refuses plain ones.
   */
  configure(change) {
    const file = existsSync(this.path(this.stackFile)) ? parse(readFileSync(this.path(this.stackFile), "utf8")) : {};
    const config = typeof change === "function" ? change(file.config) : overlay(file.config, change);
    this.write(
      this.stackFile,
      stringify({ ...file, config: secured(config, file.encryptionsalt, this.env.PULUMI_CONFIG_PASSPHRASE) }),
    );
  }

  up(...options) {
    return this.pulumi("up", "--yes", "--skip-preview", ...options);
  }

  destroy() {
    return this.pulumi("destroy", "--yes", "--skip-preview");
  }

  expectNoChanges() {
    return succeed(this.pulumi("preview", "--expect-no-changes", "--diff"));
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Copies what a clone would have, with any changes that are not committed yet. */
export async function copyCheckout(folder) {
  const files = await succeed(
    attempt(["git", "ls-files", "--cached", "--others", "--exclude-standard"], { cwd: ROOT }),
  );
  for (const file of files.split("\n").filter((name) => existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(folder, file));
  }
}

export const configOf = (file) => parse(readFileSync(file, "utf8"), { merge: true }).config;

/** The resources that a run's output says it changed, as "updated cluster-m1-kubelet". */
export function changesIn(said) {
  const lines = said.matchAll(/ (?:command|tls|proxmoxve):\S+ (\S+) (created|updated|deleted|replaced) /g);
  return [...new Set([...lines].map(([, name, verb]) => `${verb} ${name}`))].sort();
}
