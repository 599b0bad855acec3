/** Stands in for a CoreOS machine: one more address on the lab's bridge, which boots from the bastion and joins. */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer as createWebServer } from "node:https";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, fetch } from "undici";
import { READY, api } from "./api";
import { coreAccount } from "./core-account";
import { argumentOf, firstBootArguments, installInputs } from "./first-boot";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";

export class CoreOs {
  servers = new Map();
  role;
  hasJoined = false;

  constructor(
    readonly name,
    readonly address,
  ) {}

  listen(port, server) {
    if (!this.servers.has(port)) this.servers.set(port, server.listen(port, this.address));
  }

  /** Answers with its own name, so that a test can tell where the balancer went. */
  answerOn(port, isOn = true) {
    if (isOn)
      return this.listen(
        port,
        createServer((socket) => socket.on("error", () => {}).end(this.name)),
      );
    this.servers.get(port)?.close();
    this.servers.delete(port);
  }

  async download(url) {
    const response = await fetch(url, { dispatcher: new Agent({ localAddress: this.address }) });
    if (!response.ok) throw new Error(`${url} answers ${response.status}`);
    return response.text();
  }

  /** A machine that boots from an ISO has no DHCP server. */
  async install({ bastion, mac, iso }) {
    const script = iso ? readFileSync(iso, "latin1") : await this.download(`http://${bastion}:8080/mac/${mac}`);
    const words = /^(?:linux|kernel) \S+ (.*coreos\.inst.*)$/m.exec(script)[1].split(" ");
    const liveUrl = argumentOf(words, "ignition.config.url");
    const live = liveUrl && (await this.download(liveUrl));
    const settings = live
      ? JSON.parse(atob(JSON.parse(live).storage.files[0].contents.source.split(",")[1]))
      : { "ignition-url": argumentOf(words, "coreos.inst.ignition_url") };
    const ignition = await this.download(settings["ignition-url"]);
    if (live && settings["ignition-hash"] !== `sha256-${createHash("sha256").update(ignition).digest("hex")}`)
      throw new Error("wrong hash");
    if (iso && !argumentOf(firstBootArguments(words), "ip")?.startsWith(`${this.address}:`))
      throw new Error("the installed system has no address");
    if (live) writeFileSync(`${this.name}.live`, live);
    writeFileSync(`${this.name}.ign`, ignition);
    const role = /config\/(\w+)\?/.exec(ignition)?.[1] ?? "bootstrap";
    if (role === "bootstrap") writeFileSync("bootstrap.ign", ignition);
    return role;
  }

  async boot(source, powerOff) {
    execFileSync("ip", ["address", "replace", `${this.address}/24`, "dev", "lab"]);
    this.role = await this.install(source);
    // A node's first boot waits for its machine config, which the bootstrap machine is the first to serve.
    while (!existsSync("bootstrap.ign")) await sleep(200);
    this.listen(22, coreAccount(this.name, powerOff));
    if (this.role !== "worker") {
      this.listen(
        6443,
        createServer((near) => pipeline(near, connect(16443, "127.0.0.1"), near, () => {})),
      );
      this.answerOn(22623);
    }
    if (this.role !== "bootstrap") await this.join();
  }

  async certificate(user, signer, usage, ...options) {
    const subject = ["-subj", `/O=system:nodes/CN=system:node:${this.name}`, "-keyout", `${this.name}.key`];
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
    const request = execFileSync("openssl", ["req", "-new", ...key, ...subject, ...options], {
      stdio: "pipe",
    }).toString("base64");
    const spec = { request, signerName: `kubernetes.io/${signer}`, usages: ["digital signature", usage] };
    const as = [["Impersonate-User", user], ...(user === BOOTSTRAPPER ? [] : [["Impersonate-Group", "system:nodes"]])];
    const made = await api("POST", REQUESTS, { metadata: { generateName: "csr-" }, spec }, as);
    for (const path = `${REQUESTS}/${made.metadata.name}`; ; await sleep(500)) {
      const { status } = await api("GET", path);
      if (status.certificate) return atob(status.certificate);
      // The bootstrap machine approves the masters' first requests.
      const conditions = [{ type: "Approved", status: "True", reason: "Bootstrap" }];
      if (this.role === "master" && !this.hasJoined && !status.conditions)
        await api("PATCH", `${path}/approval`, { status: { conditions } });
    }
  }

  async join() {
    await this.certificate(BOOTSTRAPPER, "kube-apiserver-client-kubelet", "client auth");
    const roles = [this.role, ...(installInputs()[1].spec.mastersSchedulable ? ["worker"] : [])];
    const labels = Object.fromEntries(roles.map((role) => [`node-role.kubernetes.io/${role}`, ""]));
    if (this.hasJoined) await this.report(READY);
    await api("POST", "/api/v1/nodes", {
      metadata: { name: this.name, labels },
      status: {
        conditions: READY,
        addresses: [{ type: "InternalIP", address: this.address }],
        daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
      },
    });
    const names = ["-addext", `subjectAltName=DNS:${this.name},IP:${this.address}`];
    const cert = await this.certificate(`system:node:${this.name}`, "kubelet-serving", "server auth", ...names);
    this.listen(
      10250,
      createWebServer({ cert, key: readFileSync(`${this.name}.key`) }, (_, response) => response.end("ok")),
    );
    this.hasJoined = true;
  }

  report(conditions) {
    return api("PATCH", `/api/v1/nodes/${this.name}/status`, { status: { conditions } });
  }

  /** A kubelet whose certificates have expired goes back to its bootstrap token, and the node controller notes its silence. */
  async expire() {
    this.servers.get(10250).closeAllConnections();
    this.answerOn(10250, false);
    await this.report([{ type: "Ready", status: "Unknown" }]);
    await this.join();
  }

  switchOff() {
    for (const port of [...this.servers.keys()]) this.answerOn(port, false);
  }
}
