/** Stands in for sshd on CoreOS. It takes the keys of `install-config.yaml`, and knows three commands. */
import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { mkdirSync } from "node:fs";
import { Server, utils } from "ssh2";
import { installInputs } from "./first-boot";

const hostKey = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" });

function isAuthorised({ method, username, key, signature, blob, hashAlgo }) {
  if (method !== "publickey" || username !== "core") return false;
  const keys = installInputs()[0]
    .sshKey.split("\n")
    .map((line) => utils.parseKey(line));
  const known = keys.find((each) => each.getPublicSSH().equals(key.data));
  return known !== undefined && (!signature || known.verify(blob, signature, hashAlgo) === true);
}

function execute(command, channel, name, powerOff) {
  const end = (code) => (channel.exit(code), channel.end());
  if (command === "sudo -n systemctl poweroff") return (end(0), powerOff());
  if (command.startsWith("/usr/local/bin/installer-gather.sh "))
    return (channel.write(`${name}: ${command}\n`), end(0));
  if (!/^sudo -n [^]*\/usr\/local\/bin\/cluster-backup\.sh /.test(command)) return end(127);
  const cwd = `homes/${name}`;
  mkdirSync(cwd, { recursive: true });
  const own = command.replace("sudo -n ", "").replace("/usr/local/bin/", `${__dirname}/`);
  const child = spawn("bash", ["-c", own], { cwd, env: { ...process.env, NODE_NAME: name } });
  child.stdout.pipe(channel, { end: false });
  child.stderr.pipe(channel.stderr, { end: false });
  child.on("close", (code) => channel.write("", () => end(code)));
}

export function coreAccount(name, powerOff) {
  return new Server({ hostKeys: [hostKey] }, (client) => {
    client.on("error", () => {});
    client.on("authentication", (asked) => (isAuthorised(asked) ? asked.accept() : asked.reject(["publickey"])));
    client.on("session", (accept) =>
      accept().on("exec", (start, _, { command }) => execute(command, start(), name, powerOff)),
    );
  });
}
