import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { toolArtifacts } from "../../components/openshift/bastion/tools";
import { downloadSettings } from "../../core/supply/artifacts";
import { download, throughMirror } from "../../core/supply/download";
import { RELEASES } from "../../lab/supply/releases";
import { ARCHITECTURE, CRANE_VERSION, HELM_VERSION } from "../../core/supply/source";
import { upstream, upstreamFailures } from "../../core/supply/upstream";
import { dependencies, devDependencies } from "../../package.json";
import { TextMirror } from "../support/downloads";
import * as releases from "../support/releases";
import { clusterOf } from "../support/stacks";

let mirror, source;
const fromMirror = (url) => download(throughMirror(url, mirror.url));
beforeEach(async () => {
  mirror = await TextMirror.open();
  source = upstream(fromMirror, join(mirror.folder, "upstream"));
});
afterEach(() => mirror.close());

function expectPrograms(folder, names) {
  for (const name of names) expect(readFileSync(join(folder, name), "utf8")).toBe(`the program ${name}`);
}

describe("the deploying machine, from releases in their publishers' forms,", () => {
  const plugin = (name) => releases.pluginRelease("pulumi", name, dependencies[`@pulumi/${name}`]);
  const proxmox = releases.pluginRelease("muhlba91", "proxmoxve", devDependencies["@muhlba91/pulumi-proxmoxve"]);

  test.each([
    [
      ["pulumi", "pulumi-language-nodejs", "pulumi-resource-command", "pulumi-resource-tls"],
      [releases.pulumiRelease(dependencies["@pulumi/pulumi"]), plugin("command"), plugin("tls")],
      () => source.pulumi(),
    ],
    [["pulumi-resource-kubernetes"], [plugin("kubernetes")], () => source.kubernetesPlugin()],
    [["pulumi-resource-proxmoxve"], [proxmox], async () => (await source.proxmoxPlugin())[0]],
    [["helm"], [releases.helmRelease(HELM_VERSION)], () => source.helm()],
    [["crane"], [releases.craneRelease(CRANE_VERSION)], () => source.crane()],
    [["coredns"], [releases.corednsRelease("1.12.1")], () => source.programs("coredns", "1.12.1")],
    [["runc"], [RELEASES.runc("1.4.5")], () => source.programs("runc", "1.4.5")],
    [["flanneld"], [RELEASES.flannel("0.28.4")], () => source.programs("flannel", "0.28.4")],
  ])("takes %s", async (names, published, take) => {
    for (const release of published) await mirror.publish(release);
    expectPrograms(await take(), names);
  });

  test("refuses another file of the release in place of the one that it asked for", async () => {
    const release = RELEASES.runc("1.4.5");
    await mirror.publish(release);
    const path = (architecture) => release.file.replace("{arch}", architecture);
    mirror.write(path(ARCHITECTURE), readFileSync(join(mirror.root, path("s390x"))));
    await expect(source.programs("runc", "1.4.5")).rejects.toThrow(
      /its checksum \w{64} is not the one in .*runc.sha256sum/,
    );
    expect(readdirSync(mirror.folder)).not.toContain("upstream");
  });

  test("names the URL and the cause of a failure", async () => {
    await expect(source.helm()).rejects.toThrow(/get.helm.sh\/helm-\S+: it cannot be downloaded \(.*404/);
    await mirror.publish(releases.pulumiRelease(dependencies["@pulumi/pulumi"]));
    expect(await upstreamFailures(fromMirror)).toEqual([expect.stringMatching(/^https:\/\/dl.k8s.io\/\S+ \(.*404/)]);
  });
});

test("the deploying machine downloads through HTTPS_PROXY", async () => {
  const asked = [];
  const proxy = createServer().on("connect", ({ url }, socket) => {
    asked.push(url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const { PATH } = process.env;
  const env = jest.replaceProperty(process, "env", { PATH, HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}` });
  const said = await download(mirror.url.replace("http:", "https:"), { seconds: 20 }).catch(String);
  env.restore();
  proxy.close();
  expect([said, asked]).toEqual([expect.stringContaining("403"), [new URL(mirror.url).host]]);
});

test.each([
  ["ocp", "4.20.2", undefined],
  ["okd", "4.9.0-0.okd-2022-02-12-140851", "okd"],
  ["okd", "4.13.0-0.okd-scos-2023-05-04-192252", "okd-scos"],
  ["okd", "4.17.0-okd-scos.0", "okd"],
  ["okd", "4.17.0-okd-scos.3", "okd-scos"],
  ["okd", "4.18.0-okd-scos.8", "okd-scos"],
  ["okd", "4.18.0-okd-scos.10", "okd"],
  ["okd", "4.20.0-okd-scos.6", "okd"],
])("a bastion installs the tools of %s %s", async (distribution, version, repository) => {
  await mirror.publish(releases.openshiftRelease({ distribution, version }, repository));
  const artifacts = toolArtifacts({ openshift: { distribution, version } });
  const { home, said } = await mirror.onHost("install_downloads", downloadSettings(clusterOf(), artifacts));
  expect(said).toBe("");
  expectPrograms(join(home, "usr/local/bin"), ["oc", "openshift-install"]);
});
