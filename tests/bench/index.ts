/** npm run bench [-- --json] [--runs N] [JOB...]. docs/speed.md gives the method. */
import { parseArgs } from "node:util";
import { cluster, kubeadm } from "./cluster";
import { median } from "./measure";
import { push } from "./push";
import { lastRelease, previews, scale } from "./scale";

const JOBS = { cluster, kubeadm, scale, previews, "last-release": lastRelease, push };
const options = { json: { type: "boolean" }, runs: { type: "string", default: "3" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });

async function main() {
  const names = positionals.length > 0 ? positionals : Object.keys(JOBS).filter((name) => name !== "push");
  if (names.some((name) => !(name in JOBS))) throw new Error(`The jobs are ${Object.keys(JOBS).join(", ")}.`);
  if (!/^[1-9]\d?$/.test(values.runs)) throw new Error(`--runs is "${values.runs}". Give a number from 1 to 99.`);
  const samples = {};
  const note = (name, value) => {
    (samples[name] ??= []).push(Math.round(value * 10) / 10);
    console.error(`${name}: ${samples[name].at(-1)}`);
  };
  for (const name of names) await JOBS[name](note, Number(values.runs));
  const figures = Object.fromEntries(Object.entries(samples).map(([name, each]) => [name, median(each)]));
  if (values.json) console.log(JSON.stringify(figures, undefined, 2));
  else console.table(figures);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
