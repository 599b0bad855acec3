/** npm run bench [-- --json] [JOB...]. docs/speed.md gives the method. */
import { parseArgs } from "node:util";
import { cluster } from "./cluster";
import { push } from "./push";
import { scale } from "./scale";

const JOBS = { cluster, scale, push };
const { values, positionals } = parseArgs({ options: { json: { type: "boolean" } }, allowPositionals: true });

async function main() {
  const names = positionals.length > 0 ? positionals : ["cluster", "scale"];
  if (names.some((name) => !(name in JOBS))) throw new Error(`The jobs are ${Object.keys(JOBS).join(", ")}.`);
  const figures = {};
  const note = (name, value) => console.error(`${name}: ${(figures[name] = Math.round(value * 10) / 10)}`);
  for (const name of names) await JOBS[name](note);
  if (values.json) console.log(JSON.stringify(figures, undefined, 2));
  else console.table(figures);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
