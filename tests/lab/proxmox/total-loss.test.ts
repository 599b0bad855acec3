import { expectWhole, methodOr } from "../../support/layouts";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";
import { STACK, openProxmox } from "../../support/proxmox";

needing("root")("the VM of the only control plane is deleted", () => {
  let bench, pve;

  beforeAll(async () => ({ bench, pve } = await openProxmox()));
  afterAll(() => bench.close());

  test("etcd is not founded again, and a backup brings the cluster back", async () => {
    await bench.stack("lost", STACK, bench.accessTo("10.7.0.11"), {
      "slipway:ssh": { user: "ops" },
      "slipway:kubernetes": { method: methodOr("kubeadm") },
      "slipway:hosts": { m1: { address: "10.7.0.11", roles: ["control-plane", "worker"] } },
    });
    await succeed(bench.up());
    await bench.kubectl("create", "secret", "generic", "witness", "--from-literal=word=kept");
    bench.env.SLIPWAY_BACKUP_PASSPHRASE = "a long enough passphrase";
    await succeed(bench.slipway("backup", "saved"));

    await pve.erase(pve.named("m1"));
    expect(await refused(bench.pulumi("preview"))).toContain("Run pulumi up --skip-preview");
    expect(pve.vms.size).toBe(0);
    expect(await refused(bench.up())).toContain("the new ones are empty. Run slipway restore");
    expect(await refused(bench.up())).toContain("there is no data on m1");
    await succeed(bench.slipway("restore", "saved", "--yes"));
    await succeed(bench.up());

    expect(atob(await bench.kubectl("get", "secret", "witness", "-o", "jsonpath={.data.word}"))).toBe("kept");
    await expectWhole(bench, ["m1"]);
    await bench.verify();
  });
});
