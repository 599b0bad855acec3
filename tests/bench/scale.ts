import { match } from "node:assert";
import { statSync } from "node:fs";
import { join } from "node:path";
import { LAST_RELEASE, installCommit } from "../support/last-release";
import { succeed } from "../support/project";
import { costOf, withBench } from "./measure";

const UP = ["pulumi", "up", "--yes", "--skip-preview", "--non-interactive"];

function withSimulatedHosts(work) {
  return withBench(false, async (bench) => {
    await succeed(bench.run(["ip", "route", "add", "local", "10.9.0.0/16", "dev", "lo"]));
    await bench.serve(["node", "--require", "tsx/cjs", join(__dirname, "hosts.ts")]);
    let block = 0;
    // Each stack has addresses of its own, since the hosts remember their cluster.
    await work(bench, async (count) => {
      block += 4;
      await bench.stack(`hosts-${block}`, {
        "slipway:ssh": { privateKeyFile: bench.place.path("key") },
        "slipway:hosts": {
          m: { address: `10.9.${block}.11`, count: 3, roles: ["control-plane"] },
          w: { address: `10.9.${block + 1}.1`, count: count - 3, roles: ["worker"] },
        },
        "slipway:kubernetes": { version: "1.34.3", podSubnet: "10.128.0.0/14" },
      });
      return () => statSync(bench.place.path(`state/.pulumi/stacks/slipway/hosts-${block}.json`)).size / 1e6;
    });
  });
}

export const scale = (note, runs) =>
  withSimulatedHosts(async (bench, newStack) => {
    for (let run = 0; run < runs; run++) {
      const stateSize = await newStack(100);
      note("First up of 100 hosts, s", (await costOf(bench, UP)).seconds);
      note("State of 100 hosts, MB", stateSize());
      bench.configure({ "slipway:kubernetes": { kubelet: { config: { maxPods: 99 } } } });
      const { seconds, said } = await costOf(bench, UP);
      match(said, /~ 100 updated/);
      note("One kubelet setting on 100 live hosts, s", seconds);
    }
  });

export const previews = (note, runs) =>
  withSimulatedHosts(async (bench, newStack) => {
    for (const count of [50, 500]) {
      await newStack(count);
      // This run only makes the hosts live, and is not measured.
      await succeed(
        bench.run(UP, { env: { ...bench.env, PULUMI_SKIP_CHECKPOINTS: "true", PULUMI_EXPERIMENTAL: "true" } }),
      );
      for (let run = 0; run < runs; run++) {
        const { seconds, megabytes } = await costOf(bench, [
          "pulumi",
          "preview",
          "--expect-no-changes",
          "--non-interactive",
        ]);
        note(`Preview of ${count} live hosts, s`, seconds);
        note(`Preview of ${count} live hosts, MB`, megabytes);
      }
    }
  });

export const lastRelease = (note, runs) =>
  withSimulatedHosts(async (bench, newStack) => {
    await installCommit(bench, LAST_RELEASE);
    for (let run = 0; run < runs; run++) {
      const stateSize = await newStack(100);
      bench.configure({ "slipway:addons": undefined });
      note(`First up of 100 hosts by ${LAST_RELEASE}, s`, (await costOf(bench, UP)).seconds);
      note(`State of 100 hosts by ${LAST_RELEASE}, MB`, stateSize());
    }
  });
