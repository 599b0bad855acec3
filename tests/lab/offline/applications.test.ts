import { appendFileSync, cpSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { overlay } from "../../../core/config/overlay";
import { mirrorSettings } from "../../../lab/mirror";
import { living } from "../../../lab/processes";
import { SYSTEM } from "../../../lab/supply/system";
import { Bench, NO_ADDONS, eventually, report } from "../../support/bench";
import { withEdit } from "../../support/edits";
import { dockerSave } from "../../support/images";
import { methodOr } from "../../support/layouts";
import { move } from "../../support/moves";
import { ROOT, needing, shared } from "../../support/needs";
import { changesIn, configOf, refused, succeed } from "../../support/project";
import { startRegistry } from "../../support/registry";
import { expectNoSecrets, textUnder } from "../../support/secrets";

const [BOX, GATEWAY, REGISTRY] = ["172.16.20.148", "172.16.20.1", "172.16.20.148:58710"];
const CLAIM =
  "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: { name: kept }\nspec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }\n";
const CHARTS = `require("http").createServer((ask, reply) => reply.end(require("fs").readFileSync("charts" + ask.url))).listen(8900, () => console.log("up"))`;

needing("root", "../shared")("offline-single-node.yaml", () => {
  let bench, config, charts, theirs;
  const kubectl = (words) => bench.on(BOX, `kubectl --kubeconfig /etc/kubernetes/admin.conf ${words}`);
  const imagesIn = (namespace) => kubectl(`-n ${namespace} get deployments -o 'jsonpath={..containers[0].image}'`);
  const answerOf = async (namespace, name) => {
    const address = await kubectl(`-n ${namespace} get service ${name} -o 'jsonpath={.spec.clusterIP}'`);
    return eventually(() => bench.on(BOX, `curl -sSf -m 3 ${address}`));
  };
  const saveHello = (edition) =>
    dockerSave(
      bench.path("modules/hello/images/hello.tar.gz"),
      "example.com/team/hello:1",
      `mkdir bin; cp ${SYSTEM}/extras/bin/busybox bin/httpd; echo ${edition} >edition`,
    );
  const pushedIn = (said) => changesIn(said).filter((change) => change.includes("-image-"));
  const manifestStatus = (password) =>
    bench.on(
      BOX,
      `curl -s -m 3 -o /dev/null -w '%{http_code}' --cacert '/etc/containerd/certs.d/${REGISTRY}/slipway.crt' -u 'admin:${password}' \\
      -H 'Accept: application/vnd.oci.image.manifest.v1+json' https://${REGISTRY}/v2/team/hello/manifests/1`,
    );

  beforeAll(async () => {
    bench = await Bench.open([], true);
    config = overlay(configOf(shared("stacks/good/offline-single-node.yaml")), {
      "slipway:kubernetes": { method: methodOr("binary") },
      "slipway:addons": NO_ADDONS,
    });
    await bench.makeHosts({ box: BOX }, { dataDir: "/data" });
    await bench.on(
      BOX,
      `useradd -m -s /bin/bash -G sudo deploy; chpasswd <<'END'\ndeploy:${config["slipway:ssh"].password}\nEND
      echo 'Port 2222' >/etc/ssh/sshd_config.d/port.conf; systemctl restart ssh`,
    );
    cpSync(join(ROOT, "examples/modules"), bench.path("modules"), { recursive: true });
    bench.write("modules/hello/values.yaml", "\uFEFFtext: Hello\r\nimage: example.com/team/hello:1\r\n");
    await saveHello(1);
    bench.write("remote/Chart.yaml", "apiVersion: v2\nname: store\nversion: 1.0.0\n");
    bench.write("remote/templates/claim.yaml", CLAIM);
    bench.write(
      "modules/store/module.yaml",
      "chart: { repository: 'http://127.0.0.1:8900', name: store, version: 1.0.0 }\n",
    );
    await succeed(
      bench.run(["bash", "-ec", "helm package remote -d charts; helm repo index charts --url http://127.0.0.1:8900"]),
    );
    await bench.serve(["node", "-e", CHARTS]);
    charts = bench.started.at(-1);
  });
  afterAll(() => bench.close());

  test("bundle gathers it all, resumes after a failure, and verifies", async () => {
    const connected = overlay(config, mirrorSettings("http://127.0.0.1:8700"));
    const make = (more = {}) =>
      bench.slipway(
        "bundle",
        bench.write("connected.yaml", stringify({ config: overlay(connected, more) })),
        "--out",
        "bundle",
      );
    expect(await refused(make({ "slipway:downloads": { checksums: { kubelet: "0".repeat(63) + "f" } } }))).toMatch(
      /kubelet: its checksum \w+ is not the one that is pinned/,
    );
    expect(await refused(bench.slipway("bundle", "--verify", "--out", "bundle"))).toContain("its making was cut short");
    const second = make();
    report(await succeed(second));
    expect((await second).said).toMatch(/kept +downloads\/.*etcd[^]*adding +downloads\/.*kubelet/);
    expect(await succeed(bench.slipway("bundle", "connected.yaml", "--verify"))).toContain("is whole");
  });

  test("with the mirror stopped and nothing but the bundle, faults are named at preview", async () => {
    process.kill(living(bench.place.path("mirror.pid")), "SIGSTOP");
    charts.kill();
    for (const name of ["Pulumi.yaml", "program.js", "package.json", "node_modules"]) rmSync(bench.path(name));
    mkdirSync(bench.path("home/tmp"));
    const { PULUMI_BACKEND_URL, PULUMI_CONFIG_PASSPHRASE, HOME } = bench.env;
    bench.env = {
      PULUMI_BACKEND_URL,
      PULUMI_CONFIG_PASSPHRASE,
      HOME,
      TMPDIR: bench.path("home/tmp"),
      PATH: "/usr/sbin:/usr/bin:/sbin:/bin",
    };
    bench.launcher = ["bundle/run"];
    await bench.stack("site", config);

    const [packages, pause] = ["packages.tar", "images/registry.k8s.io/pause/3.10.1.tar"].map((name) =>
      bench.path("bundle", name),
    );
    const { size } = statSync(packages);
    appendFileSync(packages, "x");
    renameSync(pause, `${pause}.away`);
    expect(await refused(bench.pulumi("preview"))).toMatch(/packages.tar: it is damaged[^]*3.10.1.tar: it is missing/);
    truncateSync(packages, size);
    renameSync(`${pause}.away`, pause);

    bench.configure({ "slipway:modules": { install: ["helo"] } });
    expect(await refused(bench.up())).toContain("there is no module helo. Write hello");
    bench.configure({ "slipway:modules": { install: "all" } });
    bench.write("modules/greetings/module.yaml", "dependsOn: hello\n");
    expect(await refused(bench.up())).toContain("in a cycle, greetings -> hello -> greetings");
    rmSync(bench.path("modules/greetings/module.yaml"));
    await bench.on(BOX, "test ! -e /var/lib/slipway");
  });

  test("one command builds it, and both modules answer from images in the internal registry", async () => {
    const preview = await succeed(bench.pulumi("preview"));
    expect(preview).toContain("cluster-apps/hello create");
    expect(preview).toMatch(/the cluster +make .*apps\/hello.* module hello$/m);
    const began = Date.now();
    await succeed(bench.run(["bundle/run", "--yes", "--skip-preview"]));
    report(`the offline install took ${Math.round((Date.now() - began) / 1000)} s`);
    expect(await answerOf("apps", "greetings")).toBe("Greetings from apps");
    expect(await answerOf("apps", "hello")).toBe(`Hello from ${REGISTRY}`);
    expect(await imagesIn("apps")).toMatch(
      new RegExp(`^${REGISTRY}/e2e-test-images/busybox:\\S+@sha256:\\w+ ${REGISTRY}/team/hello:1@sha256:\\w+$`),
    );
    expect(await kubectl("-n apps get greeting/hello ingress/hello -o 'jsonpath={..spec.text} {..host}'")).toBe(
      "Hello hello.apps.example.internal",
    );
    await succeed(bench.run(["bundle/run", "slipway", "verify"]));
  });

  test("a second up changes nothing, and a changed image alone is pushed", async () => {
    expect(await succeed(bench.up("--expect-no-changes"))).toContain("Plan for site: no changes.");
    await saveHello(2);
    const said = await succeed(bench.up());
    expect(pushedIn(said)).toEqual(["updated cluster-image-team/hello:1"]);
    expect(said).toMatch(/change Deployment apps\/\S+ +module \w+: spec.template.\S+image, which replaces its pods/);
    await eventually(async () =>
      expect(await bench.on(BOX, "cat /run/containerd/*/k8s.io/*/rootfs/edition")).toBe("2"),
    );
  });

  test("what a chart makes from a secret value is secret in state, and a random value is refused", async () => {
    const secret = "for-our-eyes-only";
    await withEdit(bench, { "slipway:modules": { secretValues: { hello: { text: secret } } } }, async () => {
      await succeed(bench.up("--diff"));
      expect(await kubectl("-n apps get greeting/hello -o 'jsonpath={.spec.text}'")).toBe(secret);
      await bench.expectNoChanges();
    });
    await succeed(bench.up("--diff"));
    expect((bench.transcript + textUnder(bench.place.path("state"))).includes(secret)).toBe(false);

    const random = bench.write(
      "modules/hello/chart/templates/random.yaml",
      "apiVersion: v1\nkind: Secret\nmetadata: { name: db }\nstringData:\n  password: {{ randAlpha 12 }}\n",
    );
    expect(await refused(bench.pulumi("preview"))).toContain("anew in every run: stringData.password of Secret db");
    rmSync(random);
  });

  test("the registry keeps its images across a restart, and refuses a wrong password", async () => {
    await kubectl("-n slipway-registry delete pods --all");
    await eventually(async () => expect(await manifestStatus(config["slipway:registry"].password)).toBe("200"));
    expect(await manifestStatus("wrong")).toBe("401");
    await bench.on(BOX, "test -d /data/registry/docker");
  });

  test("a silent service and a CRD that is never established each stop the modules", async () => {
    const clash = readFileSync(bench.path("modules/greetings/crd.yaml"), "utf8").replaceAll("greetings", "clashes");
    bench.write(
      "modules/late/all.yaml",
      `${clash}---\n{ apiVersion: v1, kind: ConfigMap, metadata: { name: late } }\n`,
    );
    bench.configure({
      "slipway:modules": { crdTimeoutSeconds: 3, serviceDependencies: { ssh: `${BOX}:2222`, db: `${GATEWAY}:5432` } },
    });
    expect(await refused(bench.up())).toMatch(
      /found 1 problem:\s+- slipway:modules.serviceDependencies.db: 172.16.20.1:5432 does not answer/,
    );
    expect(await kubectl("get crd -o name")).not.toContain("clashes");
    bench.configure({ "slipway:modules": { serviceDependencies: { db: `${BOX}:6443` } } });
    expect(await refused(bench.up())).toMatch(
      /after 3 s these CRDs are not established.*clashes.example.com \(.*already in use/,
    );
    expect(await kubectl("-n apps get configmaps,pods -o name")).not.toMatch(/late|probe/);
    rmSync(bench.path("modules/late"), { recursive: true });
  });

  test("a module that is taken off goes and its volume stays, and with no registry images load into the node", async () => {
    bench.configure(({ "slipway:registry": _, ...rest }) => overlay(rest, { "slipway:modules": { install: "hello" } }));
    expect(await succeed(bench.up())).toMatch(
      /^ +! *\d+ +the cluster +DELETE .*Deployment slipway-registry\/registry[^]*deletes leave these in the cluster: .*apps\/kept/m,
    );
    expect(await imagesIn("apps")).toBe("registry.k8s.io/e2e-test-images/busybox:1.36.1-1 example.com/team/hello:1");
    expect(await kubectl("get pvc,deployments -A -o name")).toMatch(/^persistentvolumeclaim\/kept\n(?![^]*registry)/);
    await bench.on(BOX, "test ! -e /var/lib/kubelet/config.json; ctr -n k8s.io images remove example.com/team/hello:1");
    bench.configure({ "slipway:modules": { install: [] } });
    expect(await succeed(bench.up())).toMatch(
      /the image example.com\/team\/hello:1 is missing[^]*DELETE .*Deployment apps\/hello/,
    );
    expect(await kubectl("-n apps get deployments,services,greetings,pvc -o name")).toBe("persistentvolumeclaim/kept");
  });

  test("the modules install on an external cluster with an external registry, over nothing of that cluster's", async () => {
    theirs = await startRegistry(bench, GATEWAY);
    const { address, ...login } = theirs;
    bench.write(
      "their.conf",
      await succeed(bench.run(["bundle/run", "pulumi", "stack", "output", "kubeconfig", "--show-secrets"])),
    );
    await kubectl("create namespace theirs");
    for (const name of ["own", "hello"]) await kubectl(`-n theirs create configmap ${name}`);
    await bench.stack("guest", {
      "slipway:externalCluster": { kubeconfig: "their.conf" },
      "slipway:downloads": { bundle: "bundle" },
      "slipway:registry": { type: "external", host: `${address}/slipway`, ...login, password: "wrong" },
      "slipway:modules": { install: "hello", namespace: "theirs", createNamespace: false },
    });
    expect(await refused(bench.up())).toMatch(
      /greetings.example.com: the cluster has it already[^]*ConfigMap.core theirs\/hello: the cluster has it already/,
    );
    await kubectl(
      "delete crd greetings.example.com clashes.example.com; kubectl --kubeconfig /etc/kubernetes/admin.conf -n theirs delete configmap hello",
    );
    expect(await refused(bench.up())).toMatch(/slipway:registry: .* cannot be used from here .*UNAUTHORIZED/);
    bench.configure({ "slipway:registry": { password: login.password } });
    await succeed(bench.up());
    expect(await answerOf("theirs", "hello")).toBe(`Hello from ${address}/slipway`);
    expect(await imagesIn("theirs")).toContain(`${address}/slipway/team/hello:1@`);
    await bench.expectNoChanges();
  });

  test("new names and parents for the components leave the objects there", async () => {
    const objects = () => kubectl("-n theirs get all,secrets,configmaps -o 'jsonpath={..metadata.uid}'");
    const before = await objects();
    move(bench, ["KubeCluster", "ImageRegistry", "Modules"], { suffix: "-2", parent: "own:index:Site" });
    await succeed(bench.up());
    move(bench, []);
    await succeed(bench.up());
    expect(await objects()).toBe(before);
  });

  test("destroy leaves that cluster's own objects alone, and no secret was shown", async () => {
    const secrets = [
      theirs.password,
      config["slipway:registry"].password,
      config["slipway:ssh"].password,
      btoa(`theirs:${theirs.password}`),
    ];
    expectNoSecrets(bench.transcript + textUnder(bench.place.path("state")), secrets);
    await succeed(bench.destroy());
    expect(await kubectl("-n theirs get all,secrets,configmaps -o name")).toBe(
      "configmap/kube-root-ca.crt\nconfigmap/own",
    );
    expect(await bench.on(BOX, "find /etc/containerd /etc/containers -name slipway.crt")).toBe("");
  });

  test("an internal registry there keeps its images on a storage class's claim, which a later one can take over", async () => {
    const volume = { storageClassName: "disks", capacity: { storage: "1Gi" }, accessModes: ["ReadWriteOnce"] };
    const spec = { ...volume, hostPath: { path: "/data/disk", type: "DirectoryOrCreate" } };
    await kubectl(
      `apply -f - <<<'${JSON.stringify({ apiVersion: "v1", kind: "PersistentVolume", metadata: { name: "disk" }, spec })}'`,
    );
    const installWith = async (persistence) => {
      const registry = { ...config["slipway:registry"], persistence };
      bench.configure((rest) => ({ ...rest, "slipway:registry": registry }));
      await succeed(bench.up());
      expect(await answerOf("theirs", "hello")).toBe(`Hello from ${REGISTRY}`);
      await succeed(bench.destroy());
      return bench.on(
        BOX,
        "stat -c %y /data/disk/docker/registry/v2/repositories/team/hello/_manifests/tags/1/current/link",
      );
    };
    const pushedAt = await installWith({ storageClass: "disks", size: "1Gi" });
    expect(await installWith({ existingClaim: "registry" })).toBe(pushedAt);
  });

  test("destroy wipes the host, and leaves the registry's data", async () => {
    await succeed(bench.pulumi("stack", "select", "site"));
    await succeed(bench.destroy());
    await bench.on(BOX, "test ! -e /var/lib/slipway -a -d /data/registry/docker");
  });
});
