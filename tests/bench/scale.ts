import { statSync } from "node:fs";
import { join } from "node:path";
import { succeed } from "../support/project";
import { costOf, withBench } from "./measure";

export const scale = (note) =>
  withBench(false, async (bench) => {
    await succeed(bench.run(["ip", "route", "add", "local", "10.9.0.0/16", "dev", "lo"]));
    await bench.serve(["node", "--require", "tsx/cjs", join(__dirname, "hosts.ts")]);
    const cost = async (count, ...words) => {
      await bench.stack(`hosts-${count}`, {
        "slipway:ssh": { privateKeyFile: bench.place.path("key") },
        "slipway:hosts": {
          m: { address: "10.9.0.11", count: 3, roles: ["control-plane"] },
          w: { address: "10.9.1.1", count: count - 3, roles: ["worker"] },
        },
        "slipway:kubernetes": { version: "1.34.3", podSubnet: "10.128.0.0/14" },
      });
      return costOf(bench, ["pulumi", ...words, "--non-interactive"]);
    };
    for (const count of [50, 500]) {
      const { seconds, megabytes } = await cost(count, "preview");
      note(`Preview of ${count} hosts, s`, seconds);
      note(`Preview of ${count} hosts, MB`, megabytes);
    }
    note("First up of 100 hosts, s", (await cost(100, "up", "--yes", "--skip-preview")).seconds);
    note(
      "State of 100 hosts, MB",
      statSync(bench.place.path("state/.pulumi/stacks/slipway/hosts-100.json")).size / 1e6,
    );
    await succeed(bench.pulumi("stack", "rm", "--yes", "--force"));
    bench.env.PULUMI_SKIP_CHECKPOINTS = "true";
    bench.env.PULUMI_EXPERIMENTAL = "true";
    note("The same with state saved only at the end, s", (await cost(100, "up", "--yes", "--skip-preview")).seconds);
  });
