import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { publishImage } from "../../lab/supply/images";
import { RELEASES, kubernetesRelease } from "../../lab/supply/releases";
import { ARCHITECTURE } from "../../core/supply/source";
import { TextMirror } from "../support/downloads";

let mirror;
beforeAll(async () => (mirror = await TextMirror.open()));
afterAll(() => mirror.close());

const get = (path, options = {}) => fetch(new URL(path, mirror.url), options);
const digestOf = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

test("a file of a GitHub release is behind a redirect that works only with its query", async () => {
  await mirror.publish(RELEASES.runc("1.4.5"));
  const first = await get("github.com/opencontainers/runc/releases/download/v1.4.5/runc.sha256sum", {
    redirect: "manual",
  });
  const second = first.headers.get("location");
  expect([first.status, (await get(second.split("?")[0])).status]).toEqual([302, 403]);
  expect(await (await get(second)).text()).toMatch(/^-----BEGIN PGP SIGNED[^]* {2}runc.s390x\n[^]*\n\S{64}\n/);
});

test("Kubernetes' sums are bare, and other files are served as they lie", async () => {
  await mirror.publish(kubernetesRelease("1.37.2", "kubelet"), "amd64");
  const sum = await get("dl.k8s.io/release/v1.37.2/bin/linux/amd64/kubelet.sha256");
  expect(`sha256:${await sum.text()}`).toBe(digestOf("the program kubelet"));
  mirror.write("example.com/a file", "plain");
  expect(await (await get("example.com/a file", { redirect: "error" })).text()).toBe("plain");
});

test("an image is an index of several platforms, with gzipped layers behind a redirect", async () => {
  mirror.write("program", "the program of the image");
  await publishImage(mirror.root, { name: "a/b", tag: "1", files: { b: join(mirror.root, "program") }, user: "7:7" });
  const answer = await get("v2/a/b/manifests/1");
  const index = await answer.json();
  expect(answer.headers.get("content-type")).toBe("application/vnd.docker.distribution.manifest.list.v2+json");
  expect(answer.headers.get("docker-content-digest")).toBe(
    digestOf(readFileSync(join(mirror.root, "v2/a/b/manifests/1"))),
  );
  const place = index.manifests.findIndex(({ platform }) => platform.architecture === ARCHITECTURE);
  expect(place).toBeGreaterThan(0);

  const { config, layers } = await (await get(`v2/a/b/manifests/${index.manifests[place].digest}`)).json();
  const [settings, layer] = await Promise.all([config, ...layers].map(({ digest }) => get(`v2/a/b/blobs/${digest}`)));
  const archive = gunzipSync(await layer.arrayBuffer());
  expect([layer.redirected, archive.includes("the program of the image")]).toEqual([true, true]);
  expect(await settings.json()).toMatchObject({ config: { User: "7:7" }, rootfs: { diff_ids: [digestOf(archive)] } });
});
