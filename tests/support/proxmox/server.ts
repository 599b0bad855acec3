/** The wire of a stand-in for Proxmox VE's API: HTTPS, the token, forms, errors and tasks. */
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { schemaFaults } from "./schema";

export const TOKEN_SECRET = "6f1c2d3e-aaaa-4bbb-8ccc-5eed0ff1ce42";
export const TOKEN = `slipway@pve!tests=${TOKEN_SECRET}`;

export function fail(status, message, errors = undefined): never {
  throw Object.assign(new Error(message), { status, errors });
}

export function makeCertificate(key, cert) {
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=pve -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

export class ApiServer {
  /** Every call but a GET, as "POST nodes/a/qemu". */
  writes = [];
  /** By task type: the next such task fails with this. */
  failing = new Map();
  /** So many of the next connections that ask for a task's status are dropped. */
  dropping = 0;
  tasks = new Map();
  routes = [];

  constructor() {
    const taskOf = ({ upid }) => this.tasks.get(upid) ?? fail(400, "no such task");
    this.route("GET nodes/:node/tasks/:upid/status", (call) => taskOf(call));
    this.route("GET nodes/:node/tasks/:upid/log", (call) => [{ n: 1, t: `TASK ERROR: ${taskOf(call).exitstatus}` }]);
  }

  route(pattern, handler) {
    this.routes.push([new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}/?$`), handler]);
  }

  /** Starts work in the background, and gives its UPID. */
  task(node, type, subject, work) {
    const hex = (number) => number.toString(16).toUpperCase().padStart(8, "0");
    const upid = `UPID:${node}:${hex(this.tasks.size + 1)}:${hex(1)}:${hex(Math.floor(Date.now() / 1000))}:${type}:${subject}:slipway@pve!tests:`;
    const failure = this.failing.get(type);
    this.failing.delete(type);
    this.tasks.set(upid, { status: "running" });
    void sleep(25)
      .then(() => (failure ? fail(500, failure) : work()))
      .then(
        () => "OK",
        (error) => error.message,
      )
      .then((exitstatus) => this.tasks.set(upid, { status: "stopped", exitstatus }));
    return upid;
  }

  async answer(request) {
    if (request.headers.authorization !== `PVEAPIToken=${TOKEN}`) fail(401, "Authentication failed!");
    const url = new URL(request.url, "https://server");
    const line = `${request.method} ${url.pathname.replace("/api2/json/", "")}`;
    const values = Object.fromEntries([...url.searchParams, ...new URLSearchParams(await text(request))]);
    const [pattern, handler] =
      this.routes.find(([each]) => each.test(line)) ?? fail(501, `Method '${line}' not implemented`);
    const faults = schemaFaults(line, values);
    if (Object.keys(faults).length > 0) fail(400, "Parameter verification failed.", faults);
    if (request.method !== "GET") this.writes.push(line);
    const named = Object.entries(pattern.exec(line).groups ?? {}).map(([name, value]) => [
      name,
      decodeURIComponent(value),
    ]);
    return handler({ ...values, ...Object.fromEntries(named) });
  }

  async listen(socket, pair) {
    const server = createServer(pair, (request, response) => {
      if (request.url.includes("/tasks/") && this.dropping-- > 0) return request.socket.destroy();
      response.setHeader("Content-Type", "application/json;charset=UTF-8");
      this.answer(request).then(
        (data = null) => response.end(JSON.stringify({ data })),
        ({ status = 500, message, errors }) =>
          response.writeHead(status, message.split("\n")[0]).end(JSON.stringify({ data: null, message, errors })),
      );
    });
    await once(server.listen(socket), "listening");
    return server;
  }
}
