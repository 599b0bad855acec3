import { readFileSync, readdirSync, renameSync } from "node:fs";
import { mirrorSettings } from "../../../lab/mirror";
import { Bench, eventually } from "../../support/bench";
import { needing } from "../../support/needs";
import { BASTION, DOMAIN, metal, poweredOn, publishUpdate, startWorld, upSwitchingOn } from "../../support/openshift";
import { INGRESS, objectOf, releaseStatus } from "../../support/openshift/control-plane";
import { refused, succeed } from "../../support/project";
import { expectNoSecrets, textUnder } from "../../support/secrets";

const INFRA = "node-role.kubernetes.io/infra";
const OPENSHIFT = { distribution: "okd", version: "4.20.0-okd-scos.8", name: "lab", baseDomain: "example.internal" };
const MASTERS = { m1: metal(21, "master"), m2: metal(22, "master"), m3: metal(23, "master") };
const OLD = { old1: metal(41, "infra"), old2: metal(42, "infra") };
const NEW = { new1: metal(51, "infra"), new2: metal(52, "infra") };
const HASH = "$2y$05$0123456789012345678901uJ8mPq2nYyq1o0yGxq8mE1cS1pWcQ2K";
const REGISTRY = "configs.imageregistry.operator.openshift.io/cluster";

/** Asks for a route five times a second, and prints who answers, or an empty line. */
const VISITOR = `setInterval(() => {
  let said = "";
  const socket = require("net").connect(443, "${BASTION}").setTimeout(10_000, () => socket.destroy());
  socket.on("data", (text) => (said += text)).on("error", () => {}).on("close", () => console.log(said.split(".")[0]));
}, 200)`;

needing("root", "../shared")("a running cluster on bare metal, whose only workers are infra nodes", () => {
  let bench;
  const onBastion = (script) => bench.on(BASTION, script);
  const get = async (...words) => JSON.parse(await bench.kubectl("get", ...words, "-o", "json"));
  const patch = (object, fields) => bench.kubectl("patch", object, "--type=merge", "-p", JSON.stringify(fields));
  const makeCertificate = (file, name) =>
    succeed(
      bench.run([
        ..."openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=own".split(" "),
        ...["-addext", `subjectAltName=DNS:${name}`, "-keyout", `${file}.key`, "-out", `${file}.crt`],
      ]),
    );

  beforeAll(async () => {
    bench = await Bench.open([], true);
    await Promise.all([bench.makeHosts({ bastion: BASTION }), startWorld(bench, OPENSHIFT)]);
    const machines = { bootstrap: metal(10, "bootstrap"), ...MASTERS, ...OLD };
    await bench.stack("metal", {
      "slipway:ssh": { privateKeyFile: bench.place.path("key") },
      "slipway:network": { subnet: "192.168.101.0/24", gateway: "192.168.101.1" },
      "slipway:hosts": { bastion: { address: BASTION, roles: "bastion" }, ...machines },
      "slipway:openshift": { ...OPENSHIFT, timeoutMinutes: 5 },
      "slipway:downloads": mirrorSettings("http://192.168.101.1:8800")["slipway:downloads"],
    });
    await upSwitchingOn(bench, "bootstrap", machines);
  });
  afterAll(() => bench.close());

  test("the control planes take the workloads", async () => {
    expect((await get("node", `m1.${DOMAIN}`)).metadata.labels).toHaveProperty(["node-role.kubernetes.io/worker"]);
  });

  test("a route's name exists for a resolver that asks for IPv6", async () => {
    expect(await onBastion(`dig @${BASTION} AAAA console.apps.${DOMAIN}`)).toMatch(/status: NOERROR[^]*ANSWER: 0/);
  });

  test("the bootstrap machine is off, and its address may no longer fetch machine configs", async () => {
    expect(poweredOn(bench)).not.toContain("bootstrap");
    expect(await onBastion("grep 'acl machine' /etc/haproxy/slipway.cfg")).not.toContain("192.168.101.10");
  });

  test("CoreDNS tolerates the infra nodes, and still the control planes", async () => {
    expect((await get("dnses.operator.openshift.io/default")).spec.nodePlacement.tolerations).toEqual([
      { key: "node-role.kubernetes.io/master", operator: "Exists" },
      { key: INFRA, value: "reserved", effect: "NoSchedule" },
    ]);
  });

  test("all infra nodes are replaced in one run, while a route keeps answering", async () => {
    const { child, result } = bench.launch(["node", "-e", VISITOR]);
    bench.started.push(child);
    await eventually(() => expect(result.stdout).toMatch(/old\d\n/));
    const from = result.stdout.length;
    bench.configure({ "slipway:hosts": { old1: undefined, old2: undefined, ...NEW } });
    await upSwitchingOn(bench, "nodes", NEW);
    child.kill();
    const answers = result.stdout.slice(from).split("\n").slice(0, -1);
    expect(answers.filter((name) => name === "")).toHaveLength(0);
    expect([answers[0], answers.at(-1)]).toEqual([expect.stringMatching(/^old/), expect.stringMatching(/^new/)]);
    expect(poweredOn(bench)).toEqual(["m1", "m2", "m3", "new1", "new2"]);
    expect(await onBastion("cat /etc/haproxy/slipway.cfg /etc/slipway/dnsmasq.conf")).not.toMatch(/old\d/);
    await bench.expectNoChanges();
  });

  test("kubelets whose certificates have expired are let in again", async () => {
    bench.write("expire", "");
    await eventually(async () => expect((await bench.kubectl("get", "csr")).match(/Pending/g)).toHaveLength(5));
    expect(await bench.readyNodes()).toEqual([]);
    const status = await refused(bench.slipway("status"));
    await succeed(bench.up());
    expect(await bench.readyNodes()).toHaveLength(5);
    expect(await bench.kubectl("get", "--raw", `/api/v1/nodes/m1.${DOMAIN}/proxy/healthz`)).toBe("ok");
    expect(status).toMatch(/m1 is not Ready[^]*m1\.lab\S+ waits for a certificate/);
  });

  test("status shows the nodes, and fails for a degraded operator", async () => {
    const operator = (degraded) => {
      const conditions = [
        { type: "Available", status: "True" },
        { type: "Degraded", status: degraded, message: "no route\nmore" },
      ];
      return succeed(
        bench.apply(objectOf("config.openshift.io/v1", "ClusterOperator", "console", { status: { conditions } })),
      );
    };
    await operator("True");
    const { code, stdout } = await bench.slipway("status", "--json");
    expect([code, JSON.parse(stdout).problems]).toEqual([1, ["the operator console is degraded: no route"]]);
    await operator("False");
    expect(await succeed(bench.slipway("status"))).toMatch(
      /new2 +192.168.101.52 +infra +Ready[^]*OpenShift 4.20.0-okd-scos.8, with 1 of 1 operators healthy/,
    );
  });

  test("logins, the routers' certificate and the registry's storage are set up beside the user's own", async () => {
    const theirs = { name: "ldap", type: "LDAP", ldap: { url: "ldaps://ldap.example.internal" } };
    await patch("oauth/cluster", { spec: { identityProviders: [theirs] } });
    await makeCertificate("apps", `*.apps.${DOMAIN}`);
    const oidc = { issuer: "https://sso.example.internal/", clientId: "lab", clientSecret: "it's $(secret) 4711" };
    bench.configure({
      "slipway:openshift": {
        identity: { htpasswd: `ada:${HASH}`, oidc: { ...oidc, ca: "ca.crt", groupsClaim: "groups" }, admins: "ada" },
        ingress: { cert: "apps.crt", key: "apps.key" },
        imageRegistry: { storageClass: "absent" },
      },
    });
    expect(await refused(bench.up())).toContain("cannot use the StorageClass absent");
    bench.configure({ "slipway:openshift": { imageRegistry: { storageClass: undefined, nfs: "nas:/registry" } } });
    expect(await succeed(bench.up())).toMatch(/the cluster +change cluster settings/);

    const dataOf = async (namespace, kind, { name }, key) => (await get("-n", namespace, kind, name)).data[key];
    const [kept, file, { openID }] = (await get("oauth/cluster")).spec.identityProviders;
    expect(kept).toMatchObject(theirs);
    expect(atob(await dataOf("openshift-config", "secret", file.htpasswd.fileData, "htpasswd"))).toBe(`ada:${HASH}\n`);
    expect(atob(await dataOf("openshift-config", "secret", openID.clientSecret, "clientSecret"))).toBe(
      oidc.clientSecret,
    );
    expect(await dataOf("openshift-config", "configmap", openID.ca, "ca.crt")).toContain("BEGIN CERTIFICATE");
    expect(openID).toMatchObject({ issuer: oidc.issuer, clientID: "lab", claims: { groups: ["groups"] } });
    expect(await bench.kubectl("auth", "can-i", "delete", "nodes", "--as=ada")).toBe("yes");
    const { defaultCertificate, nodePlacement } = (await get(...INGRESS)).spec;
    expect(atob(await dataOf("openshift-ingress", "secret", defaultCertificate, "tls.crt"))).toBe(
      readFileSync(bench.path("apps.crt"), "utf8"),
    );
    expect(nodePlacement.nodeSelector.matchLabels).toEqual({ [INFRA]: "" });
    const { spec } = await get(REGISTRY);
    expect(spec).toMatchObject({ managementState: "Managed", nodeSelector: { [INFRA]: "" } });
    const claim = await get("-n", "openshift-image-registry", "pvc", spec.storage.pvc.claim);
    expect((await get("pv", claim.spec.volumeName)).spec.nfs).toEqual({ server: "nas", path: "/registry" });
    const secrets = [HASH, oidc.clientSecret, readFileSync(bench.path("apps.key"), "utf8").split("\n")[2]];
    expectNoSecrets(textUnder(bench.place.path("state")) + bench.transcript, secrets);
    await bench.expectNoChanges();
  });

  test("without their keys, the logins and the certificate go again, and the images stay", async () => {
    bench.configure({ "slipway:openshift": { identity: undefined, ingress: undefined, imageRegistry: undefined } });
    await succeed(bench.up());
    expect((await get("oauth/cluster")).spec.identityProviders.map(({ name }) => name)).toEqual(["ldap"]);
    expect((await get(...INGRESS)).spec.defaultCertificate).toBeUndefined();
    expect(await bench.kubectl("get", "secrets,configmaps,clusterrolebindings", "-A", "-o", "name")).not.toContain(
      "slipway",
    );
    expect((await get(REGISTRY)).spec.storage).toEqual({ pvc: { claim: "slipway-registry" } });
  });

  test("the API's own certificate does not lock Slipway out", async () => {
    await makeCertificate("own", `api.${DOMAIN}`);
    for (const ending of ["key", "crt"]) renameSync(bench.path(`own.${ending}`), bench.path(`api.${ending}`));
    await eventually(async () =>
      expect(await refused(bench.run(["kubectl", `--tls-server-name=api.${DOMAIN}`, "get", "nodes"]))).toContain(
        "x509",
      ),
    );
    await succeed(bench.up());
    expect(await onBastion("kubectl --kubeconfig /etc/slipway/kubeconfig get --raw /readyz")).toBe("ok");
  });

  test("after an update, version follows the cluster, and new nodes get that release's CoreOS", async () => {
    const version = "4.21.0-okd-scos.2";
    await Promise.all([
      patch("clusterversion/version", { status: releaseStatus(version) }),
      publishUpdate(bench, { ...OPENSHIFT, version }),
    ]);
    const warned = await succeed(bench.pulumi("preview"));
    const before = await bench.kubectl("get", "nodes", "-o", "jsonpath={.items[*].metadata.uid}");
    bench.configure({ "slipway:openshift": { version } });
    await succeed(bench.up());
    expect(warned).toContain(`the cluster runs ${version}. Set it to ${version}`);
    expect(await onBastion(`curl -fs ${BASTION}:8080/coreos/kernel`)).toBe(`the ${version}-kernel`);
    expect(await bench.kubectl("get", "nodes", "-o", "jsonpath={.items[*].metadata.uid}")).toBe(before);
  });

  test("a backup comes from the first control plane that can make one, unpacks, and gives a lost state back", async () => {
    bench.write(`homes/m1.${DOMAIN}/busy`, "");
    await succeed(bench.slipway("backup", "saved"));
    expect(readdirSync(bench.path(`homes/m2.${DOMAIN}`))).toEqual([]);
    await succeed(bench.slipway("unpack", "saved", "unpacked"));
    const [snapshot, pods] = readdirSync(bench.path("unpacked")).map((name) => bench.path("unpacked", name));
    expect(await succeed(bench.run(["tar", "-xOf", pods]))).toBe(`m2.${DOMAIN}`);
    await succeed(
      bench.run([bench.env.ETCDCTL.replace(/ctl$/, "utl"), "snapshot", "restore", snapshot, "--data-dir=restored"]),
    );
    for (const name of ["m2", "m3"]) bench.write(`homes/${name}.${DOMAIN}/busy`, "");
    expect(await refused(bench.slipway("backup", "none"))).toContain("m3: The etcd operator is progressing");

    await succeed(bench.pulumi("stack", "rm", "--force", "--yes", "--preserve-config"));
    await succeed(bench.slipway("adopt", "saved"));
    await bench.expectNoChanges();
  });
});
