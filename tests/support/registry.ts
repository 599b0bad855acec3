import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { SYSTEM } from "../../lab/supply/system";
import { eventually } from "./bench";
import { succeed } from "./project";

/** Debian's build of Distribution, with TLS and a password, on an address of the lab's own. Gives its access. */
export async function startRegistry(bench, host) {
  const access = { address: `${host}:5443`, user: "theirs", password: "their-pa$$word" };
  const request = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=registry -addext subjectAltName=IP:${host}`;
  await succeed(bench.run([...request.split(" "), "-keyout", "registry.key", "-out", "registry.crt"]));
  const config = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: bench.path("their-registry") } },
    http: { addr: access.address, tls: { certificate: "registry.crt", key: "registry.key" } },
    auth: { htpasswd: { realm: "theirs", path: bench.write("htpasswd", `theirs:${hashSync(access.password, 4)}\n`) } },
  };
  await bench.serve([
    join(SYSTEM, "extras/usr/bin/docker-registry"),
    "serve",
    bench.write("registry.json", JSON.stringify(config)),
  ]);
  await eventually(() => succeed(bench.run(["curl", "-s", "--cacert", "registry.crt", `https://${access.address}/`])));
  return { ...access, ca: readFileSync(bench.path("registry.crt"), "utf8") };
}
