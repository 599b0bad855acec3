import { parse, stringify } from "yaml";
import { eventually, startTimes } from "../../support/bench";
import { failedUp } from "../../support/edits";
import { ADDRESS, methodOr } from "../../support/layouts";
import { needing } from "../../support/needs";
import { GATEWAY, idToken, makeCertificate, openPlainCluster, startIssuer } from "../../support/operators";
import { refused, succeed } from "../../support/project";

const ISSUER = `https://${GATEWAY}:9443`;
const method = methodOr("kubeadm");

needing("root")(`logins for people under ${method}`, () => {
  let bench;
  const ofOidc = (oidc) => ({ "slipway:kubernetes": { apiServer: { oidc } } });
  const as = (file, words) => bench.run(["kubectl", "--kubeconfig", file, ...words.split(" ")]);

  async function loginOf(login, client?) {
    const config = parse(await succeed(bench.slipway("kubeconfig")));
    config.users[0].user = { token: await idToken(bench, ISSUER, login, client) };
    return bench.write(`${login}.yaml`, stringify(config));
  }

  beforeAll(async () => {
    bench = await openPlainCluster(["m1"], { method });
    bench.configure(ofOidc({ issuer: ISSUER, clientId: "cluster", ca: await makeCertificate(bench) }));
    bench.configure({
      "slipway:access": {
        users: { "Colleague@example.com": "view", second: "view" },
        groups: { "oidc:shop": { role: "edit", namespaces: "shop" } },
      },
    });
    await startIssuer(bench, ISSUER);
    await succeed(bench.up());
  });
  afterAll(() => bench.close());

  test("a token of the issuer gets its group's rights and no more", async () => {
    const member = await loginOf("one+shop");
    await eventually(async () =>
      expect(await succeed(as(member, "auth whoami"))).toMatch(/oidc:one\+shop[^]*oidc:shop/),
    );
    await succeed(as(member, "create configmap mine -n shop"));
    for (const words of ["create configmap mine -n default", "get secrets -n kube-system", "get nodes"])
      expect(await refused(as(member, words))).toMatch(/forbidden/i);
    expect(await refused(as(await loginOf("two+system:masters"), "get pods -n shop"))).toMatch(/forbidden/i);
    expect(await refused(as(await loginOf("three+shop", "other"), "get pods -n shop"))).toContain("Unauthorized");
  });

  test("a change restarts nothing, holds when the run ends, and lets no issuer name a system group", async () => {
    const before = await startTimes(bench.machine(ADDRESS.m1));
    bench.configure(ofOidc({ clientId: ["cluster", "other"], groupsPrefix: "-" }));
    bench.configure({ "slipway:access": { groups: { shop: { role: "view", namespaces: "shop" } } } });
    const said = await succeed(bench.up());
    expect(said).toMatch(/reload kube-apiserver +\/etc\/kubernetes\/pki\/authentication.yaml changes/);
    expect(said).not.toMatch(/ restart /);
    expect(await startTimes(bench.machine(ADDRESS.m1))).toEqual(before);
    expect(await succeed(as(await loginOf("three+shop", "other"), "get configmaps -n shop"))).toContain("mine");
    expect(await refused(as(await loginOf("two+system:masters"), "get pods"))).toContain("Unauthorized");
    await bench.expectNoChanges();
  });

  test("an issuer that does not answer, or that has another name, is refused", async () => {
    expect(await failedUp(bench, ofOidc({ issuer: `https://${GATEWAY}:9444` }))).toMatch(
      /it cannot read .*9444.*oidc.issuer/,
    );
    expect(await failedUp(bench, ofOidc({ issuer: `${ISSUER}/` }))).toContain(`the issuer calls itself "${ISSUER}"`);
    await succeed(as(await loginOf("one+shop"), "get configmaps -n shop"));
  });

  test("a colleague's kubeconfig reads, cannot write, and is refused once the name is removed, even after a restore", async () => {
    const loginFor = async (user) =>
      bench.write(`${user}.yaml`, await succeed(bench.slipway("kubeconfig", "--user", user, "--ttl", "1h")));
    const [colleague, second] = [await loginFor("Colleague@example.com"), await loginFor("second")];
    expect(await succeed(as(colleague, "get pods -n kube-system"))).toContain("coredns");
    for (const words of ["create configmap theirs", "get secrets -A"])
      expect(await refused(as(colleague, words))).toMatch(/forbidden/i);
    expect(await refused(bench.slipway("kubeconfig", "--user", "stranger"))).toContain(
      "stranger is not under slipway:access.users",
    );
    await succeed(bench.slipway("backup", "before"));

    bench.configure({ "slipway:access": { users: { "Colleague@example.com": undefined } } });
    const expectRefused = async () => {
      await succeed(bench.up());
      await refused(as(colleague, "get pods"));
      await eventually(async () => expect(await refused(as(colleague, "auth whoami"))).toContain("Unauthorized"), 20);
      await succeed(as(second, "get pods"));
    };
    await expectRefused();
    await succeed(bench.slipway("restore", "before", "--yes"));
    await expectRefused();
  });

  test("with the keys gone the issuer's tokens and the roles are too, and the namespace stays", async () => {
    const member = await loginOf("one+shop");
    bench.configure({ "slipway:access": undefined, ...ofOidc(undefined) });
    await succeed(bench.up());
    expect(await refused(as(member, "auth whoami"))).toContain("Unauthorized");
    expect(
      await bench.kubectl(
        "get",
        "rolebindings,clusterrolebindings,namespaces",
        "-A",
        "-l",
        "slipway/addon=access",
        "-o",
        "name",
      ),
    ).toBe("");
    await bench.kubectl("get", "configmap", "mine", "-n", "shop");
    await bench.expectNoChanges();
  });
});
