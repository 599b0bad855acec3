import { deepStrictEqual } from "node:assert";
import { rmSync } from "node:fs";
import { LAB_VERSIONS } from "../../lab/supply/versions";
import { startTimes } from "../support/bench";
import { succeed } from "../support/project";
import { copyFilesOf, floor } from "./floor";
import { installByKubeadm, publishEtcdImage } from "./kubeadm";
import { secondsOf, withBench } from "./measure";

const HOSTS = {
  "m-1": "10.8.0.11",
  "m-2": "10.8.0.12",
  "m-3": "10.8.0.13",
  "w-1": "10.8.0.21",
  "w-2": "10.8.0.22",
  "w-3": "10.8.0.23",
};
const STACK = {
  "slipway:hosts": {
    m: { address: "10.8.0.11", count: 3, roles: ["control-plane", "etcd"] },
    w: { address: "10.8.0.21", count: 3, roles: ["worker"] },
  },
  "slipway:kubernetes": { version: LAB_VERSIONS.kubernetes },
};

const oneCluster = (note) =>
  withBench(false, async (bench) => {
    const addresses = Object.values(HOSTS);
    const up = (...options) => succeed(bench.up(...options));
    await bench.makeHosts(HOSTS);
    await bench.stack("bench", bench.accessTo("10.8.0.1"), STACK);
    note("Fresh install, s", await secondsOf(up));
    deepStrictEqual(await bench.readyNodes(), Object.keys(HOSTS));
    bench.write("install.log", bench.transcript);
    await copyFilesOf(bench, addresses);

    const started = async () => (await Promise.all(addresses.map((each) => startTimes(bench.machine(each))))).flat();
    const before = await started();
    // The controllers of a new cluster are busy for its first seconds.
    await up("--expect-no-changes");
    note("Unchanged up, s", await secondsOf(() => up("--expect-no-changes")));
    note("Unchanged up, restarts", (await started()).filter((entry) => !before.includes(entry)).length);

    await bench.makeHosts({ "w-4": "10.8.0.24" });
    bench.configure({ "slipway:hosts": { w: { count: 4 } } });
    note("Add a worker, s", await secondsOf(up));
    deepStrictEqual((await bench.readyNodes()).length, 7);
    await bench.machine("10.8.0.24").remove();

    // The cluster goes on running, since it takes its share of the cores from the unchanged up too.
    await bench.stack("empty");
    rmSync(bench.path("program.js"));
    bench.write("program.js", 'require("@pulumi/pulumi");\n');
    await up();
    note("Empty program, s", await secondsOf(up));

    await Promise.all(addresses.map((address) => bench.machine(address).remove()));
    await bench.makeHosts(HOSTS);
    const began = performance.now();
    await floor(bench, addresses, (stage) => note(`Floor, ${stage}, s`, (performance.now() - began) / 1000));
  });

export async function cluster(note, runs) {
  for (let run = 0; run < runs; run++) await oneCluster(note);
}

export async function kubeadm(note, runs) {
  for (let run = 0; run < runs; run++) {
    await withBench(false, async (bench) => {
      await Promise.all([bench.makeHosts(HOSTS), publishEtcdImage()]);
      note("Fresh install by the kubeadm script, s", await secondsOf(() => installByKubeadm(bench, HOSTS)));
    });
  }
}
