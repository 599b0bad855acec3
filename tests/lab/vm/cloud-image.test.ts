import { eventually, webPod } from "../../support/bench";
import { NEWEST } from "../../support/guests";
import { GUESTS, nodeVersions, openGuests, timed } from "../../support/guests/cluster";
import { needing } from "../../support/needs";
import { succeed } from "../../support/project";

for (const method of process.env.SLIPWAY_METHOD?.split(",") ?? ["binary", "kubeadm"]) {
  needing("root")(`Kubernetes ${NEWEST} under ${method}, on guests as a cloud image leaves them`, () => {
    let bench, before;
    const onEach = (script) => Promise.all(Object.values(GUESTS).map((address) => bench.on(address, script)));
    const swaps = () => onEach("swapon --noheadings --show=NAME");
    const loaded = () => onEach("ls /sys/module | grep -xE 'overlay|br_netfilter|nf_conntrack' | xargs || true");
    const surveys = () => Promise.all(Object.values(GUESTS).map((address) => bench.survey(address)));

    beforeAll(async () => {
      bench = await openGuests({ method });
    });
    afterAll(() => bench.close());

    test("they begin with cgroup v2, AppArmor, swap, a stub resolver and no module", async () => {
      const facts =
        "stat -fc %T /sys/fs/cgroup; cat /sys/module/apparmor/parameters/enabled; grep ^name /etc/resolv.conf";
      expect(await onEach(facts)).toEqual(Array(2).fill("cgroup2fs\nY\nnameserver 127.0.0.53"));
      expect(await swaps()).toEqual(["/swap.img", "/swap.img"]);
      expect(await loaded()).toEqual(["", ""]);
      before = await surveys();
    });

    test("it installs, passes verify, and the next preview is empty", async () => {
      await timed(`${method}: installing two guests`, bench.up());
      expect(await nodeVersions(bench)).toEqual(
        Object.keys(GUESTS).map((name) => `${name} v${NEWEST} containerd://2.3.8`),
      );
      await bench.verify();
      await bench.expectNoChanges();
      expect(await swaps()).toEqual(["", ""]);
    });

    test("a pod is confined by AppArmor and its memory limit, and one that is privileged runs", async () => {
      const [confined, privileged] = [webPod("confined"), webPod("privileged")];
      confined.spec.containers[0].resources = { limits: { memory: "64Mi" } };
      privileged.spec.containers[0].securityContext = { privileged: true };
      await succeed(bench.apply(confined, privileged));
      await bench.kubectl("wait", "--for=condition=Ready", "pods", "--all", "--timeout=3m");
      const inside = (script) => bench.kubectl("exec", "confined", "--", "sh", "-c", script);
      expect(await inside("cat /proc/1/attr/current /sys/fs/cgroup/memory.max")).toBe(
        `cri-containerd.apparmor.d (enforce)\n${64 * 2 ** 20}`,
      );
      expect(await inside("timeout 1 sleep 20; echo $?")).toBe("143");
    });

    test("after a reboot swap is still off, and the nodes are Ready", async () => {
      const boots = await onEach("cat /proc/sys/kernel/random/boot_id");
      await Promise.all(Object.values(GUESTS).map((address) => bench.ssh(address, "sudo systemctl reboot")));
      await eventually(async () => {
        for (const boot of await onEach("cat /proc/sys/kernel/random/boot_id")) expect(boots).not.toContain(boot);
      }, 600);
      await onEach("systemctl is-system-running --wait");
      await eventually(() => bench.verify(), 600);
      expect(await bench.readyNodes()).toEqual(Object.keys(GUESTS));
      expect(await swaps()).toEqual(["", ""]);
      expect(await loaded()).toEqual(Array(2).fill("br_netfilter nf_conntrack overlay"));
      await bench.expectNoChanges();
    });

    test("destroy leaves only the OS packages", async () => {
      await succeed(bench.destroy());
      const ofPackages =
        /haproxy|rsyslog|iptables|ip6tables|[ea][br]p?tables|^\/var\/lib\/(dpkg|apt|cloud)|^\/var\/log\/(apt|dpkg|alt)/;
      const isNew = (line, host) => !before[host].includes(line) && !line.startsWith("/run/udev/");
      const left = (await surveys()).flatMap((now, host) => now.filter((line) => isNew(line, host)));
      expect(left.filter((line) => !ofPackages.test(line))).toEqual([]);
      expect(left.filter((line) => /slipway|^haproxy/.test(line))).toEqual([]);
    });
  });
}
