import { scriptText, scriptsFor } from "../../core/steps/scripts";

test.each(["bastion", "worker", "etcd", "control-plane"])("a %s has each script that its scripts use", (role) => {
  const { names } = scriptsFor({ roles: [role] });
  const used = names.flatMap((name) => scriptText(name).match(/(?<=(\$scripts|\$\{0%\/\*\})\/)[\w-]+\.sh/g) ?? []);
  expect(used).toContain("step.sh");
  expect(names).toEqual(expect.arrayContaining(used));
});
