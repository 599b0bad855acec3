import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { Bundle } from "../../core/supply/bundle";
import { imagesIn } from "../../core/supply/images/archive";
import { withLayout } from "../../core/supply/images/layout";
import { fullImageName, nameIn } from "../../core/supply/images/names";
import { prepareModules } from "../../components/applications/modules/prepare";
import { versionsOf } from "../../core/config/versions";
import { installOrder } from "../../core/plan/modules";
import { placeRegistry } from "../../core/plan/registry";
import { dockerSave } from "../support/images";
import { Project, succeed } from "../support/project";
import { SEEDED, clusterOf } from "../support/stacks";

const folder = new Project();
afterAll(() => folder.remove());

test.each([
  ["nginx", "docker.io/library/nginx:latest", "r:1/library/nginx:latest"],
  ["team/app:1.2", "docker.io/team/app:1.2", "r:1/team/app:1.2"],
  ["localhost/app", "localhost/app:latest", "r:1/app:latest"],
  ["a.example.com:5000/b/c:1@sha256:ab", "a.example.com:5000/b/c@sha256:ab", "r:1/b/c@sha256:ab"],
])("the image %s has its full name, and its name in a registry", (name, full, moved) => {
  expect([fullImageName(name), nameIn("r:1", name)]).toEqual([full, moved]);
});

test("any choice of modules comes with its dependencies, each before those that need it", () => {
  const graph = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 12 });
  const property = fc.property(graph, fc.nat(), (edges, chosen) => {
    const modules = edges.map((picks, index) => ({
      name: `m${index}`,
      dependsOn: index ? picks.map((pick) => `m${pick % index}`) : [],
    }));
    const wanted = `m${chosen % modules.length}`;
    const order = installOrder(modules.reverse(), [wanted]);
    const names = order.map(({ name }) => name);
    expect(names.at(-1)).toBe(wanted);
    expect(new Set(order.flatMap(({ dependsOn }) => dependsOn))).toEqual(new Set(names.slice(0, -1)));
    for (const [index, { dependsOn }] of order.entries())
      expect(names.slice(0, index)).toEqual(expect.arrayContaining(dependsOn));
  });
  fc.assert(property, SEEDED);
});

test("the registry stays on its node when another comes first, and warns when that has gone", () => {
  const { registry } = clusterOf({ "slipway:registry": { password: "x" } });
  const nodes = ["a", "b"].map((name, index) => ({ name, address: `10.0.0.${index + 1}`, isWorker: true }));
  expect(placeRegistry(registry, nodes, "b")).toEqual({ address: "10.0.0.2:30500", node: "b", warnings: [] });
  expect(placeRegistry(registry, nodes, "c").warnings[0].what).toBe("it moves from c to a, where it starts empty");
});

describe("an image", () => {
  beforeAll(() => dockerSave(folder.path("app.tar"), "app:1", "head -c 100000 /dev/zero >zeros"));

  test("has one digest in every form", async () => {
    await succeed(folder.run(["gzip", "--keep", "app.tar"]));
    const [plain] = await imagesIn(folder.path("app.tar"));
    await withLayout(plain, (layout) =>
      succeed(folder.run(["bash", "-ec", 'cp -r "$0" oci; tar -czf oci.tgz -C oci .', layout])),
    );
    for (const form of ["app.tar.gz", "oci", "oci.tgz"]) {
      expect(await imagesIn(folder.path(form))).toMatchObject([
        { name: "docker.io/library/app:1", descriptor: plain.descriptor },
      ]);
    }
  });

  test("that is damaged or cut short is refused", async () => {
    const bytes = readFileSync(folder.path("app.tar"));
    bytes[50_000] = 1;
    writeFileSync(folder.path("bad.tar"), bytes);
    await expect(imagesIn(folder.path("bad.tar"))).rejects.toThrow("a/layer.tar is damaged");
    for (const name of ["app.tar", "app.tar.gz"]) {
      truncateSync(folder.path(name), Math.floor(statSync(folder.path(name)).size / 2));
      await expect(imagesIn(folder.path(name))).rejects.toThrow("it is no whole image archive");
    }
  });
});

describe("a module of manifests", () => {
  const MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n";
  let count = 0;
  function prepare(files) {
    const directory = `modules-${count++}`;
    for (const [name, text] of Object.entries(files)) folder.write(`${directory}/${name}`, text);
    const { modules } = clusterOf({ "slipway:modules": { directory: folder.path(directory), namespace: "apps" } });
    return prepareModules(modules, { registry: "r:1" });
  }

  test("is read as Kubernetes would, however it was saved, and text stays text", async () => {
    const text = `${MAP}data: { day: 2026-01-02, place: "\${SLIPWAY_REGISTRY}", other: "\${HOME}" }\nmode: 0644\n---\n`;
    const { modules } = await prepare({ "One/a.YML": `\uFEFF${text.replaceAll("\n", "\r\n")}` });
    const data = { day: "2026-01-02", place: "r:1", other: "${HOME}" };
    expect(modules).toMatchObject([{ name: "one", objects: [{ metadata: { namespace: "apps" }, data, mode: 420 }] }]);
  });

  test.each([
    ["postgresql.cnpg.io/v1", "Cluster", "", "apps"],
    ["postgresql.cnpg.io/v1", "Cluster", "data", "data"],
    ["observability.openshift.io/v1", "ClusterLogForwarder", "", "apps"],
    ["longhorn.io/v1beta2", "Node", "", "apps"],
    ["rbac.authorization.k8s.io/v1", "ClusterRole", "data", undefined],
    ["networking.k8s.io/v1", "ServiceCIDR", "", undefined],
    ["cert-manager.io/v1", "ClusterIssuer", "", undefined],
    ["v1", "PersistentVolume", "", undefined],
  ])("gives a %s %s that names the namespace '%s' the namespace %s", async (apiVersion, kind, namespace, wanted) => {
    const { modules } = await prepare({
      "a/a.yaml": JSON.stringify({ apiVersion, kind, metadata: { name: "a", namespace } }),
    });
    expect(modules[0].objects.map(({ metadata }) => metadata.namespace)).toEqual([wanted]);
  });

  test.each([
    [
      "a misspelt key",
      { "a/module.yaml": "dependOn: b" },
      /module.yaml: dependOn: there is no such key. Write dependsOn/,
    ],
    ["an unknown dependency", { "a/module.yaml": "dependsOn: zzzzz" }, /a's dependsOn: there is no module zzzzz/],
    ["an object twice", { "a/a.yaml": MAP, "b/a.yaml": MAP }, /apps\/a: it is in the module a, and again in b/],
    ["a file that is no object", { "a/notes.yaml": "a: b" }, /notes.yaml: its document 1 is no Kubernetes object/],
    ["an unset variable", { "a/a.yaml": `${MAP}x: \${SLIPWAY_INGRESS_DOMAIN_SUFFIX}` }, /gives no \$\{SLIPWAY_INGRESS/],
    ["an empty folder", { "a/README.md": "" }, /it has no chart, manifest or image/],
  ])("with %s is refused", async (_, files, message) => {
    await expect(prepare(files)).rejects.toThrow(message);
  });
});

describe("a bundle's lock", () => {
  const LOCK = { format: 1, complete: true, architecture: "amd64", system: "debian 12", files: {} };
  const open = (text) => (folder.write("bundle/lock.json", text), Bundle.open(folder.path("bundle")));

  test("of format 1 opens, and names what a stack would lack", async () => {
    const cluster = clusterOf();
    const bundle = await open(JSON.stringify(LOCK));
    expect(() => bundle.supply({ cluster, versions: versionsOf(cluster) })).toThrow(
      /amd64\/kubelet\. [^]*the image registry.k8s.io\/pause[^]*the package haproxy/,
    );
  });

  test("that holds an earlier release's defaults gives a new cluster those, unless the stack names its own", async () => {
    const entry = { sha256: "0".repeat(64), size: 1 };
    const files = {
      "downloads/github.com/containerd/containerd/releases/download/v2.2.10/containerd-static-2.2.10-linux-amd64.tar.gz":
        entry,
      "downloads/github.com/opencontainers/runc/releases/download/v1.4.1/runc.amd64": entry,
    };
    const bundle = await open(JSON.stringify(LOCK));
    Object.assign(bundle.lock, { files });
    const chosen = (config) => versionsOf(bundle.withOwnVersions(clusterOf(config)));
    expect(chosen({})).toMatchObject({ containerd: "2.2.10", runc: "1.4.1" });
    expect(chosen({ "slipway:containerd": { version: "2.3.9" } })).toMatchObject({
      containerd: "2.3.9",
      runc: "1.4.1",
    });
  });

  test.each([
    [JSON.stringify({ format: 2 }), "from a newer Slipway"],
    ["{", "it is damaged"],
  ])("%s is refused", async (text, message) => {
    await expect(open(text)).rejects.toThrow(message);
  });
});
