import { match } from "node:assert";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Lab, removeLab } from "../../lab/lab";
import { Machine } from "../../lab/machines";
import { mirrorSettings } from "../../lab/mirror";
import { Place } from "../../lab/place";
import { conda } from "../../lab/supply/registries";
import { Project, attempt, succeed } from "./project";

export const IMAGE = "registry.k8s.io/e2e-test-images/busybox:1.36.1-1";
export const NO_ADDONS = { networkPolicy: false, metrics: false, storage: false };
export const gatewayOf = (address) => address.replace(/\d+$/, "1");

export async function eventually(check, seconds = 90) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(500);
    }
  }
}

export const onMachine = (machine, script) =>
  succeed(attempt(machine.exec("bash", "-euo", "pipefail", "-c", 'eval "$(cat)"'), { input: script }));

/** When each of Slipway's units and each pod's process on a machine began, to show what a run restarted. */
export async function startTimes(machine) {
  const programs =
    "etcd,containerd,kubelet,kube-proxy,flanneld,haproxy,keepalived,kube-apiserver,kube-controller,kube-scheduler,coredns";
  const lines = await onMachine(machine, `ps -e -o comm=,pid= | grep -E '^(${programs.replaceAll(",", "|")}) ' | sort`);
  return lines.split("\n").map((line) => line.replace(/\s+/, " "));
}

export const report = (text) => process.stderr.write(`    FIGURE: ${text}\n`);

/** A project inside a lab of its own. Whatever it runs has no route but to the lab's machines. */
export class Bench extends Project {
  place;
  /** Processes that end with the bench. */
  started = [];

  static async open(versions = [], applications = false) {
    const place = new Place(`test-${process.pid}`);
    await removeLab(place);
    const bench = new this((await Lab.open(place, versions, applications)).env);
    bench.place = place;
    if (process.env.SLIPWAY_BACKEND === "s3") await bench.keepStateOnS3();
    return bench;
  }

  /** The bucket is a folder of the lab's state, so that a search of that for secrets covers it too. */
  async keepStateOnS3() {
    const rclone = join(await conda("1.73.3", "rclone"), "rclone");
    mkdirSync(this.place.path("state", "bucket"));
    const server = ["serve", "s3", "--addr=127.0.0.1:9000", "--auth-key=dummy,dummy", this.place.path("state")];
    await this.serve([rclone, "--config=/dev/null", ...server]);
    Object.assign(this.env, {
      PULUMI_BACKEND_URL: "s3://bucket?endpoint=http://127.0.0.1:9000&region=us-east-1&s3ForcePathStyle=true",
      AWS_ACCESS_KEY_ID: "dummy",
      AWS_SECRET_ACCESS_KEY: "dummy",
      AWS_EC2_METADATA_DISABLED: "true",
    });
  }

  /** Only the scenarios that are about add-ons run them. */
  stack(name, ...layers) {
    const isKubernetes = layers.some((layer) => layer["slipway:kubernetes"]);
    return super.stack(name, isKubernetes ? { "slipway:addons": NO_ADDONS } : {}, ...layers);
  }

  launch(command, options = {}) {
    return super.launch(this.place.inside(command), options);
  }

  /** Starts a server, and waits for its first line. */
  async serve(command) {
    const { child, result } = this.launch(command);
    this.started.push(child);
    await eventually(() => match(result.said, /\n/));
    return result.said.split("\n")[0];
  }

  machine(address) {
    return new Machine(this.place, address);
  }

  /** Makes hosts that exist before any stack does, from names and addresses. Root takes the lab's key. */
  async makeHosts(hosts, more = {}) {
    const order = (name, address) => ({
      name,
      address,
      prefixLength: 24,
      gateway: gatewayOf(address),
      dns: [],
      owner: "tests",
    });
    await Promise.all(
      Object.entries(hosts).map(([name, address]) =>
        this.machine(address).create({ ...order(name, address), ...more }),
      ),
    );
  }

  /** The config with which such hosts log in and download. */
  accessTo(address) {
    return {
      ...mirrorSettings(`http://${gatewayOf(address)}:8700`),
      "slipway:addons": NO_ADDONS,
      "slipway:ssh": { privateKeyFile: this.place.path("key") },
    };
  }

  async pidOf(address) {
    const runc = this.machine(address).exec().slice(0, 3);
    return JSON.parse(await succeed(attempt([...runc, "state", "machine"]))).pid;
  }

  on(address, script) {
    return onMachine(this.machine(address), script);
  }

  install(address, packages) {
    const options = "-qq -o Dir::Etc::SourceList=/run/lab.list -o Dir::Etc::SourceParts=-";
    return this.on(
      address,
      `echo "deb [trusted=yes] http://${gatewayOf(address)}:8700/packages ./" >/run/lab.list
      apt-get ${options} update && DEBIAN_FRONTEND=noninteractive apt-get ${options} install -y --no-install-recommends ${packages}`,
    );
  }

  kubectl(...words) {
    return succeed(this.run(["kubectl", ...words]));
  }

  apply(...objects) {
    return this.run(["kubectl", "apply", "-f", "-"], {
      input: objects.map((object) => JSON.stringify(object)).join("\n"),
    });
  }

  async readyNodes() {
    const lines = (await this.kubectl("get", "nodes", "--no-headers")).split("\n");
    return lines.map((line) => line.split(/\s+/)).flatMap(([name, status]) => (status === "Ready" ? [name] : []));
  }

  verify() {
    return succeed(this.slipway("verify"));
  }

  /** Its packets vanish, as behind a dead switch: nothing is refused, and its own link stays up. */
  cutOff(address) {
    return succeed(this.run(["ip", "link", "set", this.machine(address).port, "nomaster"]));
  }

  reconnect(address) {
    return succeed(this.run(["ip", "link", "set", this.machine(address).port, "master", "lab"]));
  }

  /** Every path that Slipway could leave behind, with the host's units, links and firewall rules. */
  survey(address, format = "%p") {
    return this.on(
      address,
      `find /etc /opt /usr/local /usr/libexec /var/lib /var/log /run /root /home -xdev -printf '${format}\\n' |
        grep -vE '^(/run($| |/(systemd|user|lock|log|sudo|mount|sshd|utmp|xtables|netns($| )|motd))|/var/log/(journal|wtmp|lastlog)|/var/lib/(systemd|sudo))' | sort
      systemctl list-units --type=service,timer --state=active,failed --plain --no-legend | cut -d' ' -f1 | grep -v '^user'
      ls /sys/class/net; cat /proc/net/route
      ps -e -o comm= | grep -E 'kube|containerd|pause|etcd|haproxy|flannel|coredns|httpd' || true
      iptables-save 2>/dev/null | grep -vE '^(#|\\*|COMMIT|:(INPUT|OUTPUT|FORWARD|PREROUTING|POSTROUTING) )' || true`,
    ).then((text) => text.split("\n"));
  }

  async close() {
    for (const child of this.started) child.kill();
    if (process.env.KEEP_LAB)
      return void process.stderr.write(`Kept: SLIPWAY_LAB=${this.place.id} in ${this.folder}\n`);
    await removeLab(this.place);
    this.remove();
  }
}

export function webPod(name, more = {}, image = IMAGE) {
  const container = { name: "web", image, command: ["httpd", "-f", "-p", "8080", "-h", "/etc"] };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, labels: { app: name } },
    spec: { terminationGracePeriodSeconds: 0, containers: [container], ...more },
  };
}
