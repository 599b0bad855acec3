import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { addArtifact } from "../../cli/bundle/fetch";
import { Shelf } from "../../cli/bundle/shelf";
import { askForFlannelSums } from "../../components/kubernetes/network/flannel/sums";
import { prepareStep } from "../../components/kubernetes/runtime/prepare";
import { ARCHITECTURES, artifactsOf, downloadSettings, kubernetesArtifact } from "../../core/supply/artifacts";
import { download } from "../../core/supply/download";
import { argumentsOf, sha256 } from "../../core/steps/spec";
import { sumIn } from "../../core/supply/sums";
import { versionsOf } from "../../core/config/versions";
import { RELEASES, kubernetesRelease } from "../../lab/supply/releases";
import { AWKS, TextMirror } from "../support/downloads";
import { AWAY, bareFacts, clusterOf, recordFor, seen, inspectionsOf } from "../support/stacks";

const CLUSTER = clusterOf();
const VERSIONS = versionsOf(CLUSTER);
const [A, B] = ["a", "b"].map((text) => sha256(text));

let mirror;
beforeEach(async () => (mirror = await TextMirror.open()));
afterEach(() => mirror.close());

describe.each(ARCHITECTURES)("from releases in their publishers' forms, on %s", (architecture) => {
  const cases = [
    ["kubelet", kubernetesRelease(VERSIONS.kubernetes, "kubelet"), kubernetesArtifact(VERSIONS.kubernetes, "kubelet")],
    ...["etcd", "containerd", "runc", "cniPlugins", "flannel"].map((name) => [
      name,
      RELEASES[name](VERSIONS[name]),
      artifactsOf(VERSIONS)[name],
    ]),
  ];

  test.each(cases)("a host installs %s, and a bundle takes it", async (_, release, artifact) => {
    await mirror.publish(release, architecture);
    for (const awk of AWKS) {
      const settings = downloadSettings(CLUSTER, [artifact]);
      const { home, said, code } = await mirror.onHost("install_downloads", settings, { awk, architecture });
      expect({ said, code }).toEqual({ said: "", code: 0 });
      for (const path of Object.values(artifact.programs))
        expect(readFileSync(join(home, path), "utf8")).toBe(`the program ${basename(path)}`);
    }
    const [url, sums] = [artifact.url, artifact.sums].map((each) => each.replaceAll("{arch}", architecture));
    const shelf = new Shelf(join(mirror.folder, "bundle"), { architecture, system: "debian 13" });
    await addArtifact(shelf, { ...artifact, url, sums }, { mirror: mirror.url, checksums: {} });
    expect(Object.keys(shelf.close().files)).toEqual([url.replace("https://", "downloads/")]);
  });
});

describe("a file of checksums", () => {
  const SIGNATURE = `-----BEGIN PGP SIGNATURE-----\n\n${"iQ/+".repeat(16)}\n${"Zz09".repeat(16)}\n=abcd\n`;
  const release = (...assets) => ({ name: "v1", assets: assets.map(([name, digest]) => ({ name, digest })) });
  const both = release(["tool.sig", `sha256:${B}`], ["tool", `sha256:${A}`]);

  test.each([
    ["a bare sum with no newline", A, A],
    ["a bare sum in upper case, with CRLF", `${A.toUpperCase()}\r\n`, A],
    ["a list with similar names", `${B}  tool.sig\n${B}  my-tool\n${A}  tool\n${B}  TOOL\n`, A],
    ["a list with CRLF", `${B}  other\r\n${A}  tool\r\n`, A],
    ["a name in binary mode", `${A} *tool\n`, A],
    ["a name with a path", `${B}  ./dist/other\n${A} *./dist/tool\n`, A],
    ["a name that is listed twice", `${A}  tool\n${A}  ./tool\n`, A],
    ["a signed list", `Hash: SHA256\n\n${A}  tool\n${SIGNATURE}`, A],
    ["a signed list of other files", `${B}  other\n${SIGNATURE}`, undefined],
    ["several bare sums", `${A}\n${B}\n`, undefined],
    ["a SHA-512", `${A}${B}  tool\n`, undefined],
    ["a web page", "<html>\n<p>Please log in</p>\n", undefined],
    ["a release", JSON.stringify(both), A],
    ["a release with tabs and CRLF", JSON.stringify(both, undefined, "\t").replaceAll("\n", "\r\n"), A],
    ["a release with no digest", JSON.stringify(release(["tool", null], ["other", `sha256:${B}`])), undefined],
    ["a release with another kind of digest", JSON.stringify(release(["tool", `blake3:${A}`])), undefined],
  ])("is read alike on a host and on this machine: %s", async (_, text, wanted) => {
    const path = text.startsWith("{") ? "api.github.com/release" : "example.com/sums";
    mirror.write(path, text);
    expect(sumIn(text, "tool")).toBe(wanted);
    for (const awk of AWKS) {
      const { said, code } = await mirror.onHost(`published_sum tool https://${path}`, {}, { awk });
      expect([said.trim(), code]).toEqual([wanted ?? "", 0]);
    }
  });

  test("does not let one file of a release pass for another", async () => {
    await mirror.publish(RELEASES.runc(VERSIONS.runc), "arm64");
    const { runc } = artifactsOf(VERSIONS);
    const [url, other] = ["amd64", "arm64"].map((each) => runc.url.replace("{arch}", each));
    mirror.write(url.slice(8), readFileSync(join(mirror.root, other.slice(8))));
    const { said } = await mirror.onHost("install_downloads", downloadSettings(CLUSTER, [runc]));
    expect(said).toMatch(/runc.amd64 has the checksum [\da-f]{64}, not [\da-f]{64}, and was not installed/);
    const shelf = new Shelf(join(mirror.folder, "bundle"), { architecture: "amd64", system: "debian 13" });
    await expect(addArtifact(shelf, { ...runc, url }, { mirror: mirror.url, checksums: {} })).rejects.toThrow(
      "is not the one that is published",
    );
  });
});

describe("a download", () => {
  test("that is cut off starts again, and keeps nothing of the first try", async () => {
    let count = 0;
    const server = createServer((_, response) => {
      response.setHeader("Content-Length", 5);
      if (count++ % 2 === 0) response.write("wh", () => response.destroy());
      else response.end("whole");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${server.address().port}`;
    const { said } = await mirror.onHost('get https://x/file "$work/file"; cat "$work/file"', { mirror: url });
    const bytes = await download(url).finally(() => server.close());
    expect([said, String(bytes), count]).toEqual(["whole", "whole", 4]);
  });

  test("that is not there fails at once, with the URL and the cause", async () => {
    const { said, code } = await mirror.onHost("fetch https://x/file https://x/sums");
    expect(code).toBe(1);
    expect(said).toMatch(/^slipway: this host: cannot download http:\S+\/x\/sums \(.*404.*\)\. Give the host .*\n$/);
    await expect(download(`${mirror.url}/x/file`)).rejects.toThrow("404");
    expect(mirror.requests).toEqual(["/x/sums", "/x/file"]);
  });
});

describe("Flannel's checksum", () => {
  const apiRequests = () => mirror.requests.filter((url) => url.startsWith("/api.github.com/")).length;
  const prepared = (host) => seen({ ...bareFacts(host), steps: { prepare: { drift: [] } } });
  function planOf(layer = {}, sight = (host) => seen(bareFacts(host))) {
    const cluster = clusterOf({ "slipway:downloads": { mirror: mirror.url } }, layer);
    return { cluster, versions: versionsOf(cluster), inspections: inspectionsOf(cluster, sight) };
  }
  beforeEach(() => mirror.publish(RELEASES.flannel(VERSIONS.flannel), "amd64"));

  test("is asked for once for 200 nodes, which install it when GitHub has stopped answering", async () => {
    const plan = planOf({ "slipway:hosts": { w: { count: 197 } } });
    const { sums } = await askForFlannelSums(plan);
    expect(sums["flanneld-amd64"]).toBe(sha256("the program flanneld"));
    expect(apiRequests()).toBe(1);

    const { flannel } = artifactsOf(VERSIONS);
    for (let count = 1; count < 60; count++) await (await fetch(`${mirror.url}/${flannel.sums.slice(8)}`)).text();
    const settings = downloadSettings(plan.cluster, [flannel]);
    expect((await mirror.onHost("install_downloads", settings)).said).toMatch(/403.*set the SHA-256 of flanneld-amd64/);
    const { thisRun } = prepareStep({ ...plan, publishedSums: sums }, plan.cluster.hosts[0]);
    const { home } = await mirror.onHost(`this_run=${thisRun}; install_downloads`, settings);
    expect(readFileSync(join(home, "usr/local/bin/flanneld"), "utf8")).toBe("the program flanneld");
  });

  test("is no input of a step, so a run that does not ask shows no change", async () => {
    const plan = planOf();
    const { sums } = await askForFlannelSums(plan);
    const [asked, not] = [sums, {}].map((each) => prepareStep({ ...plan, publishedSums: each }, plan.cluster.hosts[0]));
    expect(asked.thisRun.join()).toContain(sums["flanneld-arm64"]);
    expect(argumentsOf(asked)).toEqual(argumentsOf(not));
  });

  test("is asked for only when a node will download Flannel with no pin", async () => {
    const record = recordFor(CLUSTER);
    const but = (inspection) => (host) => (host.address !== "10.0.0.21" ? prepared(host) : inspection(host));
    await askForFlannelSums({ ...planOf({}, prepared), record });
    await askForFlannelSums({
      ...planOf(
        {},
        but(() => AWAY),
      ),
      record,
    });
    await askForFlannelSums(planOf({ "slipway:downloads": { checksums: { "flanneld-amd64": A } } }));
    await askForFlannelSums(planOf({ "slipway:kubernetes": { cni: "none" } }));
    expect(apiRequests()).toBe(0);
    await askForFlannelSums({
      ...planOf(
        {},
        but((host) => seen(bareFacts(host))),
      ),
      record,
    });
    await askForFlannelSums({ ...planOf({}, prepared), record: { versions: { flannel: "0.28.0" } } });
    expect(apiRequests()).toBe(2);
  });

  test("must be pinned for a release that has no digests", async () => {
    await mirror.publish(RELEASES.flannel("0.26.7"), "amd64");
    await expect(
      askForFlannelSums(planOf({ "slipway:kubernetes": { flannel: { version: "0.26.7" } } })),
    ).rejects.toThrow(
      /flannel.version: the release of Flannel 0.26.7 has no checksum for flanneld-amd64. Set slipway:downloads.checksums/,
    );
  });

  test("is left to the nodes where this machine cannot ask, with a warning if they are many", async () => {
    mirror.write("bin/curl", "#!/bin/sh\necho 'curl: (6) Could not resolve host' >&2; exit 6");
    chmodSync(join(mirror.root, "bin/curl"), 0o755);
    const env = jest.replaceProperty(process, "env", { PATH: join(mirror.root, "bin") });
    const ask = (count) => askForFlannelSums(planOf({ "slipway:downloads": null, "slipway:hosts": { w: { count } } }));
    const [few, many] = await Promise.all([ask(2), ask(197)]).finally(() => env.restore());
    expect(few).toEqual({ sums: {}, warnings: [] });
    expect(many.warnings).toMatchObject([
      { what: expect.stringMatching(/resolve host.*200 nodes/), fix: expect.stringContaining("flanneld-amd64") },
    ]);
  });

  test("is left to the nodes where only they reach the mirror", async () => {
    const plan = planOf({ "slipway:downloads": { mirror: `${mirror.url}/elsewhere` } });
    expect(await askForFlannelSums(plan)).toEqual({ sums: {}, warnings: [] });
  });
});
