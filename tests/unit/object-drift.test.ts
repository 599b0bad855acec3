import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const inspection = readFileSync(require.resolve("../../core/inspect/inspect.sh"), "utf8");
const functions = [/^facts\(\).*/m, /^object_drift\(\)[^]*?^}/m].map((pattern) => inspection.match(pattern)[0]);

/** What kubectl 1.34 prints for one object. */
const diffOf = (object, ...lines) =>
  [`diff -u -N /tmp/LIVE-1/${object} /tmp/MERGED-2/${object}`, ...lines, ""].join("\n");
const LOST_LABEL = ['+    node-role.kubernetes.io/worker: ""'];
const SAME_VERSION = ['   resourceVersion: "7"'];
const NEW_VERSION = ['-  resourceVersion: "7"', '+  resourceVersion: "8"'];
const busy = diffOf("v1.Node..w1", ...NEW_VERSION);
const edited = diffOf("v1.Node..w2", ...LOST_LABEL, ...SAME_VERSION);

/** The objects that count as drift when kubectl gives these answers, one after the other. */
function driftAfter(...answers) {
  const kube = 'kube() { local answer; IFS= read -rd "" answer; printf %s "$answer"; }';
  const script = [...functions, kube, "name=admit object_drift nodes.yaml"].join("\n");
  const said = execFileSync("bash", ["-c", script], { input: answers.join("\0"), encoding: "utf8" });
  return [...said.matchAll(/^@slipway drift admit (\S+) differs in the cluster$/gm)].map(([, object]) => object);
}

test("an object that was edited or deleted is drift", () => {
  const deleted = diffOf("v1.Service.kube-system.kube-dns", "+kind: Service");
  expect(driftAfter(edited + deleted)).toEqual(["v1.Node..w2", "v1.Service.kube-system.kube-dns"]);
});

test("an object that a controller writes to while kubectl compares it is no drift, however often that happens", () => {
  expect(driftAfter(busy, "")).toEqual([]);
  expect(driftAfter(...Array(3).fill(busy + edited))).toEqual(["v1.Node..w2"]);
});

test("such a write hides no drift of the same object", () => {
  expect(driftAfter(diffOf("v1.Node..w2", ...LOST_LABEL, ...NEW_VERSION), edited)).toEqual(["v1.Node..w2"]);
});
