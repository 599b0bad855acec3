import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { overlay } from "../../../core/config/overlay";
import { mirrorSettings } from "../../../lab/mirror";
import { living } from "../../../lab/processes";
import { expectPage, installPage, openWithAddons } from "../../support/addons";
import { needing } from "../../support/needs";
import { configOf, succeed } from "../../support/project";

needing("root")("the same cluster from a bundle", () => {
  let bench;
  beforeAll(async () => {
    bench = await openWithAddons(true);
  });
  afterAll(() => bench.close());

  test("it installs with the mirror stopped, passes verify, and serves the page", async () => {
    const config = overlay(configOf(bench.path(bench.stackFile)), mirrorSettings("http://127.0.0.1:8700"));
    await succeed(bench.slipway("bundle", bench.write("connected.yaml", stringify({ config })), "--out", "bundle"));
    expect(readFileSync(bench.path("bundle/lock.json"), "utf8")).toContain(
      "images/quay.io/metallb/speaker/v0.16.1.tar",
    );

    process.kill(living(bench.place.path("mirror.pid")), "SIGSTOP");
    bench.configure((now) => ({ ...now, "slipway:containerd": undefined, "slipway:downloads": { bundle: "bundle" } }));
    await succeed(bench.up());
    expect(await bench.verify()).toMatch(/metrics of every node[^]*outlives its pod[^]*LoadBalancer[^]*an Ingress/);
    await installPage(bench, "w1");
    await expectPage(bench, /^This page was written by page-/);
    await bench.expectNoChanges();
  });
});
