import { report } from "./bench";
import { attempt, succeed } from "./project";

const namesIn = (said, verbs) =>
  [...said.matchAll(new RegExp(` command:\\S+ (\\S+) (?:${verbs})`, "g"))].map(([, name]) => name);

/** How many commands the next run would change. */
async function stepsAhead(project) {
  return new Set(namesIn(await succeed(project.pulumi("preview")), "create|update|delete")).size;
}

/**
 * Runs `pulumi up`, and kills it that many seconds into that step, or as the step ends. Says where that was.
 * @param begun The steps that earlier runs of this operation have begun. This run's are added.
 */
async function killUp(project, begun, { step, seconds }) {
  const { child, result, done } = project.launch(["pulumi", "up", "--yes", "--skip-preview", "--non-interactive"]);
  let victim, since, timer;
  const kill = () => child.kill("SIGKILL");
  child.stdout.on("data", () => {
    const names = namesIn(result.stdout, "creating|updating|deleting");
    for (const name of names) begun.add(name);
    if (victim === undefined && names.length > 0 && begun.size > step) {
      [victim, since, timer] = [names.at(-1), Date.now(), setTimeout(kill, seconds * 1000)];
    }
    if (namesIn(result.stdout, "created|updated|deleted").includes(victim)) kill();
  });
  const { code, said } = await done;
  clearTimeout(timer);
  if (code !== null) throw new Error(`It ended with ${code} before it was killed:\n${said.slice(-6000)}`);
  return `${((Date.now() - since) / 1000).toFixed(1)} s into ${victim}`;
}

/**
 * Kills a run once for each moment, and then lets one finish. The steps are shared out among the kills, so that these
 * reach the end of the run on a machine of any speed.
 * @param moments Pairs of fractions: where in its share of the steps a kill falls, and how deep into that step.
 */
export async function killAt(project, moments) {
  const steps = await stepsAhead(project);
  const begun = new Set();
  for (const [index, [place, depth]] of moments.entries()) {
    // Most steps take a second or two, and a few take half a minute.
    const moment = { step: ((index + place) / moments.length) * steps, seconds: 20 * depth ** 3 };
    report(`killed ${await killUp(project, begun, moment)}, at step ${begun.size} of ${steps}`);
    // This only lifts the lock that the dead process held.
    await succeed(project.pulumi("cancel", "--yes"));
  }
  await succeed(project.up());
}

async function withDescendants(pid) {
  const children = (await attempt(["pgrep", "-P", String(pid)])).stdout.split("\n").filter(Boolean);
  return [pid, ...(await Promise.all(children.map((child) => withDescendants(Number(child))))).flat()];
}

/** Runs `pulumi up` until the moment has come, and kills it with its plugins and their commands, as a laptop that dies would. */
export async function killWhen(project, moment) {
  const { child, done } = project.launch(["pulumi", "up", "--yes", "--skip-preview", "--non-interactive"]);
  const ended = await Promise.race([done, moment.then(() => undefined)]);
  if (ended) throw new Error(`It ended with ${ended.code} before it was killed:\n${ended.said.slice(-6000)}`);
  await attempt(["bash", "-c", `kill -KILL ${(await withDescendants(child.pid)).join(" ")}`]);
  await done;
  await succeed(project.pulumi("cancel", "--yes"));
}
