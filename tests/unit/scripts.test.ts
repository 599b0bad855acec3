import { scriptsFor, scriptsUsedBy } from "../../core/steps/scripts";

test.each(["bastion", "worker", "etcd", "control-plane"])("a %s has each script that its scripts use", (role) => {
  const names = scriptsFor({ roles: [role] });
  const used = new Set(names.flatMap(scriptsUsedBy));
  expect([...used].sort()).toEqual(names);
  expect(used).toContain("step.sh");
});

test("a step's digest covers what it sources and installs, and no other step's script", () => {
  const used = scriptsUsedBy("etcd.sh");
  expect(used).toEqual(
    expect.arrayContaining(["step.sh", "trial.sh", "members.sh", "snapshot.sh", "after-restore.sh"]),
  );
  for (const other of ["dns.sh", "kubelet.sh", "control-plane.sh"]) expect(used).not.toContain(other);
  expect(scriptsUsedBy("register-nodes.sh")).toContain("approve.sh");
});
