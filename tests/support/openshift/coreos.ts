/** Stands in for a CoreOS machine: one more address on the lab's bridge, which boots from the bastion and joins. */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer as createWebServer } from "node:https";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, fetch } from "undici";
import { READY, api } from "./api";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";

export class CoreOs {
  servers = new Map();
  role;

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

  async install(bastion, mac) {
    const script = await this.download(`http://${bastion}:8080/mac/${mac}`);
    const live = await this.download(/ignition.config.url=(\S+)/.exec(script)[1]);
    const settings = JSON.parse(atob(JSON.parse(live).storage.files[0].contents.source.split(",")[1]));
    const ignition = await this.download(settings["ignition-url"]);
    if (settings["ignition-hash"] !== `sha256-${createHash("sha256").update(ignition).digest("hex")}`)
      throw new Error("wrong hash");
    writeFileSync(`${this.name}.live`, live);
    writeFileSync(`${this.name}.ign`, ignition);
    return /config\/(\w+)/.exec(ignition)?.[1] ?? "bootstrap";
  }

  async boot(bastion, mac) {
    execFileSync("ip", ["address", "replace", `${this.address}/24`, "dev", "lab"]);
    this.role = await this.install(bastion, mac);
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
      // The bootstrap machine approves the masters' requests.
      const conditions = [{ type: "Approved", status: "True", reason: "Bootstrap" }];
      if (this.role === "master" && !status.conditions)
        await api("PATCH", `${path}/approval`, { status: { conditions } });
    }
  }

  async join() {
    await this.certificate(BOOTSTRAPPER, "kube-apiserver-client-kubelet", "client auth");
    await api("POST", "/api/v1/nodes", {
      metadata: { name: this.name, labels: { [`node-role.kubernetes.io/${this.role}`]: "" } },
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
  }

  switchOff() {
    for (const port of [...this.servers.keys()]) this.answerOn(port, false);
  }
}
