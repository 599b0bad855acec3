import { labVersionsFor } from "../../../lab/supply/versions";
import { report } from "../bench";
import { succeed } from "../project";
import { GuestBench, NEWEST } from ".";

export const GUESTS = { m1: "10.8.0.11", w1: "10.8.0.21" };

/** A control plane and a worker as their image leaves them, and a stack for them that is yet to be brought up. */
export async function openGuests(kubernetes = {}, versions = [labVersionsFor(NEWEST)]) {
  const bench = await GuestBench.open(versions);
  await bench.makeGuests(GUESTS);
  await bench.stack("vm", bench.accessToGuests(GUESTS.m1), {
    "slipway:hosts": {
      m1: { address: GUESTS.m1, roles: ["control-plane", "worker"] },
      w1: { address: GUESTS.w1, roles: ["worker"] },
    },
    "slipway:kubernetes": { version: NEWEST, ...kubernetes },
  });
  return bench;
}

export async function timed(what, pending) {
  const began = Date.now();
  const said = await succeed(pending);
  report(`${what} took ${Math.round((Date.now() - began) / 1000)} s`);
  return said;
}

/** What each node says of itself, as "m1 v1.37.2 containerd://2.3.8". */
export async function nodeVersions(bench) {
  const fields = "{.metadata.name} {.status.nodeInfo.kubeletVersion} {.status.nodeInfo.containerRuntimeVersion}";
  const said = await bench.kubectl("get", "nodes", "-o", `jsonpath={range .items[*]}${fields}{"\\n"}{end}`);
  return said.replaceAll("+unknown", "").split("\n");
}
