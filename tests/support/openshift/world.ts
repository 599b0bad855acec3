/**
 * Runs inside the lab, and stands in for the machines and for OpenShift's operators. A file under `on/` is a machine
 * that has power. While the file `hold` exists only the bootstrap machine boots. The file `expire` makes every
 * kubelet's certificates expire.
 */
import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { serveMirror } from "../../../lab/mirror";
import { READY, api } from "./api";
import { CoreOs } from "./coreos";
import { installInputs } from "./first-boot";

const INFRA = "node-role.kubernetes.io/infra";
/** A real router serves for 45 s after it is told to stop, so that balancers find its successor first. */
const SHUTDOWN_SECONDS = 5;
const machines = new Map();
const stoppingSince = new Map();

function power() {
  const on = readdirSync("on");
  for (const file of on.filter(
    (name) => !machines.has(name) && (name.startsWith("bootstrap") || !existsSync("hold")),
  )) {
    const { name, address, ...source } = JSON.parse(readFileSync(`on/${file}`, "utf8"));
    machines.set(file, new CoreOs(name, address));
    machines
      .get(file)
      .boot(source, () => rmSync(`on/${file}`))
      .catch((error) => console.log(`${name} did not boot: ${error.message}`));
  }
  for (const [file, machine] of machines) {
    if (on.includes(file)) continue;
    machine.switchOff();
    machines.delete(file);
  }
  if (!existsSync("expire")) return;
  rmSync("expire");
  for (const machine of machines.values()) if (machine.hasJoined) void machine.expire();
}

async function endStopped(path, pods) {
  for (const { name, uid, deletionTimestamp } of pods) {
    if (deletionTimestamp && !stoppingSince.has(uid)) stoppingSince.set(uid, Date.now());
    if (Date.now() - stoppingSince.get(uid) > SHUTDOWN_SECONDS * 1000)
      await api("DELETE", `${path}/${name}?gracePeriodSeconds=0`);
  }
}

/**
 * Moves one pod per round, so that whoever waits for them has something to wait for. A cordon moves none. Gives the
 * nodes on which a pod still serves.
 */
async function place(nodes, namespace, labels, selector = {}) {
  const fits = nodes.filter(({ metadata }) => Object.keys(selector).every((key) => key in metadata.labels));
  const path = `/api/v1/namespaces/${namespace}/pods`;
  const pods = (await api("GET", path)).items.map(({ metadata }) => metadata);
  await endStopped(path, pods);
  const running = pods.filter(({ deletionTimestamp }) => !deletionTimestamp).map(({ name }) => name);
  const staying = fits.filter(({ metadata }) => running.includes(metadata.name));
  const free = fits.filter((node) => !staying.includes(node) && !node.spec.unschedulable);
  const wanted = [...free, ...staying].map(({ metadata }) => metadata.name).slice(-2);
  const [missing, surplus] = [
    wanted.find((name) => !running.includes(name)),
    running.find((name) => !wanted.includes(name)),
  ];
  if (missing) {
    const ownerReferences = [{ apiVersion: "stand.in/v1", kind: "ReplicaSet", name: "owner", uid: "0" }];
    const spec = { nodeName: missing, containers: [{ name: "main", image: "none" }] };
    await api("POST", path, { metadata: { name: missing, labels, ownerReferences }, spec });
    await api("PATCH", `${path}/${missing}/status`, { status: { phase: "Running", conditions: READY } });
  } else if (surplus) {
    if (nodes.some(({ spec }) => spec.taints?.some(({ key }) => key === INFRA)))
      writeFileSync("tainted-early", surplus);
    await api("DELETE", `${path}/${surplus}`);
  }
  return pods.map(({ name }) => name);
}

async function operate() {
  const all = (await api("GET", "/api/v1/nodes")).items;
  const having = (label) => all.filter(({ metadata }) => label in (metadata.labels ?? {}));
  const workers = having("node-role.kubernetes.io/worker");
  const masters = existsSync("bootstrap.ign") ? installInputs()[0].controlPlane.replicas : Infinity;
  if (having("node-role.kubernetes.io/master").length === masters) {
    await api("POST", "/api/v1/namespaces/kube-system/configmaps", {
      metadata: { name: "bootstrap" },
      data: { status: "complete" },
    });
  }
  const conditions = [{ type: "Available", status: workers.length >= Math.min(2, masters) ? "True" : "False" }];
  await api("PATCH", "/apis/config.openshift.io/v1/clusterversions/version", { status: { conditions } });
  await api("PATCH", "/apis/machineconfiguration.openshift.io/v1/machineconfigpools/infra/status", {
    status: { readyMachineCount: having(INFRA).length },
  });

  const { spec } = await api(
    "GET",
    "/apis/operator.openshift.io/v1/namespaces/openshift-ingress-operator/ingresscontrollers/default",
  );
  const label = { "ingresscontroller.operator.openshift.io/deployment-ingresscontroller": "default" };
  const routers = await place(workers, "openshift-ingress", label, spec.nodePlacement?.nodeSelector.matchLabels);
  for (const machine of machines.values())
    for (const port of [80, 443]) machine.answerOn(port, routers.includes(machine.name));
  const config = await api("GET", "/api/v1/namespaces/openshift-monitoring/configmaps/cluster-monitoring-config");
  await place(
    workers,
    "openshift-monitoring",
    {},
    parse(config?.data["config.yaml"] ?? "")?.prometheusK8s?.nodeSelector,
  );
}

void serveMirror("mirror", "0.0.0.0", 8800).then(async () => {
  for (console.log("running"); ; await sleep(1000)) {
    power();
    await operate().catch((error) => console.log(error.message));
  }
});
