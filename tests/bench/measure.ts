import { readFileSync, readdirSync } from "node:fs";
import { Bench } from "../support/bench";
import { succeed } from "../support/project";

export async function withBench(applications, work) {
  const bench = await Bench.open([], applications);
  try {
    await work(bench);
  } finally {
    await bench.close();
  }
}

export async function secondsOf(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

export const median = (values) => values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)];

function sessionMegabytes(session) {
  const pages = readdirSync("/proc").map((pid) => {
    try {
      const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
      return Number(fields[3]) === session ? Number(fields[21]) : 0;
    } catch {
      return 0;
    }
  });
  return (pages.reduce((sum, each) => sum + each) * 4096) / 1e6;
}

/** The memory is the most that the command and all its children held together, sampled five times a second. */
export async function costOf(bench, command, options = {}) {
  const { child, done } = bench.launch(command, { ...options, detached: true });
  let megabytes = 0;
  const sampler = setInterval(() => (megabytes = Math.max(megabytes, sessionMegabytes(child.pid))), 200);
  const seconds = await secondsOf(() => succeed(done)).finally(() => clearInterval(sampler));
  return { seconds, megabytes, said: (await done).said };
}
