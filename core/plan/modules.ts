import { keyProblem, refuseIfAny, type ModuleSettings, type Problem } from "../config";
import { suggestion } from "../config/parse";

export interface Dependent {
  readonly name: string;
  readonly dependsOn: readonly string[];
}

/** The modules to install with all that they depend on, each after its dependencies. */
export function installOrder<M extends Dependent>(modules: readonly M[], install: ModuleSettings["install"]): M[] {
  const known = modules.map(({ name }) => name);
  const order = new Set<M>();
  const problems: Problem[] = [];
  const visit = (name: string, path: readonly string[]): void => {
    const module = modules.find((each) => each.name === name);
    const asker = path.length === 0 ? "slipway:modules.install" : `the module ${path.at(-1)}'s dependsOn`;
    if (module === undefined) {
      const meant = known.length > 0 ? suggestion(name, known) : undefined;
      const fix = meant ? `Write ${meant}, if you meant that` : `The modules are ${known.join(", ") || "none"}`;
      problems.push({ where: asker, what: `there is no module ${name}`, fix });
    } else if (path.includes(name)) {
      const cycle = [...path.slice(path.indexOf(name)), name].join(" -> ");
      problems.push(
        keyProblem(
          "modules",
          `they depend on each other in a cycle, ${cycle}`,
          "Remove one of those from its dependsOn",
        ),
      );
    } else if (!order.has(module)) {
      for (const dependency of module.dependsOn) visit(dependency, [...path, name]);
      order.add(module);
    }
  };
  for (const name of install === "all" ? known : install) visit(name, []);
  refuseIfAny(problems);
  return [...order];
}
