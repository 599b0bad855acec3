/** A rename or a new namespace is a delete, and a database's claims go with its custom resource. */
import { readFileSync, rmSync } from "node:fs";
import { ROOT } from "../support/needs";
import { Project, succeed } from "../support/project";

/** It logs what it is asked to do, and like the real provider it replaces an object whose namespace changes. */
const PROVIDER = `#!/usr/bin/env node
require("${ROOT}/bin/compile.js");
const note = (verb) => async ({ kind, metadata, ...rest }) => {
  const place = [metadata.namespace, metadata.name].filter(Boolean).join("/");
  require("fs").appendFileSync(process.env.OBJECT_LOG, [verb, kind, place, ...Object.keys(rest)].join(" ") + "\\n");
  return {};
};
const kind = { replaces: (input) => input === "metadata", create: note("create"), update: note("update"), delete: note("delete") };
require("${ROOT}/dist/lab/stand-ins/provider").serveProvider("4.34.2", new Proxy({}, { get: () => kind }));
`;

const PROGRAM = `require("${ROOT}/bin/compile.js");
const { KubeCluster } = require("${ROOT}/dist/components/applications/cluster");
const { inNamespace } = require("${ROOT}/dist/components/applications/cluster/kinds");
const { placed = [], rendered = [], definitions = [], name = "cluster" } = require("./objects.json");
const builtWith = new (require("@pulumi/pulumi").ComponentResource)("own:index:Cluster", "built");
const cluster = new KubeCluster(name, { kubeconfig: "unused", builtWith });
for (const object of [...placed, ...rendered.map((each) => inNamespace(each, "apps", definitions))]) {
  cluster.install(object, { parent: cluster });
}
`;

const objectOf = (apiVersion, kind, name, namespace) => ({ apiVersion, kind, metadata: { name, namespace } });
const database = (name, namespace) => objectOf("postgresql.cnpg.io/v1", "Cluster", name, namespace);
const range = (namespace) => objectOf("networking.k8s.io/v1", "ServiceCIDR", "more", namespace);
const pool = (namespace) => objectOf("example.com/v1", "Pool", "fast", namespace);
const definition = (group, kind, scope) => ({
  kind: "CustomResourceDefinition",
  spec: { group, names: { kind }, scope },
});

const project = new Project();
afterAll(() => project.remove());

async function changesFor(objects) {
  const log = project.write("objects.log", "");
  project.write("objects.json", JSON.stringify(objects));
  await succeed(project.up());
  return readFileSync(log, "utf8").split("\n").filter(Boolean).sort();
}

test("an object whose kind is taken for one of the other scope is neither deleted nor moved", async () => {
  rmSync(project.path("program.js"));
  project.write("program.js", PROGRAM);
  project.write("bin/pulumi-resource-kubernetes", PROVIDER, 0o755);
  Object.assign(project.env, {
    PATH: `${project.path("bin")}:${project.env.PATH}`,
    OBJECT_LOG: project.path("objects.log"),
  });
  await project.stack("scope");

  // This is how Slipway 0.1 placed them.
  expect(await changesFor({ placed: [database("old"), range("apps"), pool("apps")] })).toHaveLength(3);

  const rendered = [database("old"), range(), pool(), database("new"), database("new", "data")];
  expect(await changesFor({ rendered })).toEqual([
    "create Cluster apps/new apiVersion",
    "create Cluster data/new apiVersion",
  ]);

  const definitions = [
    definition("postgresql.cnpg.io", "Cluster", "Namespaced"),
    definition("example.com", "Pool", "Cluster"),
  ];
  expect(await changesFor({ rendered, definitions })).toEqual([]);
  expect(await changesFor({ rendered: rendered.slice(0, -1) })).toEqual(["delete Cluster data/new apiVersion"]);
});

test("a new name for the cluster's component deletes none of its objects", async () => {
  const rendered = [database("new"), objectOf("v1", "ConfigMap", "settings")];
  await changesFor({ rendered });
  expect(await changesFor({ rendered, name: "other" })).toEqual([]);
  expect(await changesFor({ rendered: rendered.slice(1) })).toEqual(["delete Cluster apps/new apiVersion"]);
});
