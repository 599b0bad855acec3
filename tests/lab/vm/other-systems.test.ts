import { labVersionsFor } from "../../../lab/supply/versions";
import { GuestBench, NEWEST } from "../../support/guests";
import { timed } from "../../support/guests/cluster";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";

const [UBUNTU, RHEL] = ["10.8.0.11", "10.8.0.12"];
const PASSWORD = "it's a $ecret";

/** Ubuntu 26.04's own programs, NetworkManager, the curl profile of AppArmor 5, and the driver of VMware's card. */
const LIKE_UBUNTU = `
  sed -i 's/^  version: 2/&\\n  renderer: NetworkManager/' /etc/netplan/50-cloud-init.yaml
  echo 'network: { config: disabled }' >/etc/cloud/cloud.cfg.d/99-network.cfg
  echo vmxnet3 >/etc/modules-load.d/vmware.conf
  cat >/etc/apparmor.d/curl <<'END'
#include <tunables/global>
profile curl /usr/bin/curl {
  #include <abstractions/base>
  #include <abstractions/nameservice>
  #include <abstractions/openssl>
  #include <abstractions/ssl_certs>
  #include <abstractions/user-tmp>
  /usr/bin/curl mr,
  @{HOME}/** rw,
}
END
  for program in /usr/lib/cargo/bin/coreutils/*; do
    [[ ! -e /usr/bin/\${program##*/} ]] || /usr/lib/cargo/bin/coreutils/ln -sf "$program" /usr/bin
  done
  useradd --create-home --shell /bin/bash admin && cp -r /home/debian/.ssh /home/admin && chown -R admin /home/admin
  echo "admin:$(base64 -d <<<${btoa(PASSWORD)})" | chpasswd
  sed -i '/secure_path/!d' /etc/sudoers
  printf '%s\\n' 'admin ALL=(ALL:ALL) ALL' 'debian ALL=(ALL:ALL) NOPASSWD: ALL' >>/etc/sudoers
  ln -sf sudo-rs /usr/bin/sudo`;

/** RHEL's sudo leaves /usr/local/bin out, and RHEL 10's image lacks the modules that iptables needs. */
const LIKE_RHEL = `
  sed -i 's|secure_path=.*|secure_path="/sbin:/bin:/usr/sbin:/usr/bin"|' /etc/sudoers
  sed -i 's/^SELINUX=.*/SELINUX=enforcing/' /etc/selinux/config
  # Debian's policy forbids firewalld to answer firewall-cmd.
  echo '(allow firewalld_t domain (dbus (send_msg)))' >/root/answers.cil && semodule --noreload --install /root/answers.cil
  mv /lib/modules/*/kernel/net/netfilter/nft_compat.ko /root && depmod
  setfiles -F /etc/selinux/default/contexts/files/file_contexts /`;

needing("root")("guests that are given what sets Ubuntu 26.04 and RHEL 10 apart", () => {
  let bench;

  async function remake(address, packages, script, ...kernelArguments) {
    await bench.install(address, packages);
    await bench.on(address, script);
    await bench.powerOff(address);
    await bench.boot(address, ...kernelArguments);
    await bench.on(address, "systemctl is-system-running --wait || true");
  }

  beforeAll(async () => {
    bench = await GuestBench.open([labVersionsFor(NEWEST)]);
    await bench.makeGuests({ ubuntu: UBUNTU, rhel: RHEL });
    await Promise.all([
      remake(UBUNTU, "rust-coreutils sudo-rs network-manager", LIKE_UBUNTU),
      remake(RHEL, "firewalld selinux-policy-default policycoreutils selinux-utils", LIKE_RHEL, "lsm=selinux"),
    ]);
    await bench.stack("other-systems", bench.accessToGuests(UBUNTU), {
      "slipway:hosts": {
        ubuntu: { address: UBUNTU, roles: ["control-plane", "etcd", "worker"], ssh: { user: "admin" } },
        rhel: { address: RHEL, roles: ["etcd", "worker"] },
      },
      "slipway:kubernetes": { version: NEWEST },
    });
    const key = "slipway:hosts.ubuntu.ssh.sudoPassword";
    await succeed(bench.run(["pulumi", "config", "set", "--secret", "--path", key], { input: PASSWORD }));
  });
  afterAll(() => bench.close());

  test("they have what they are meant to have", async () => {
    const ofUbuntu = await bench.on(UBUNTU, "realpath /usr/bin/{df,stat,sudo}; nmcli -g STATE general");
    expect(ofUbuntu).toMatch(/^(.*coreutils.*\n){2}.*sudo.*\nconnected/);
    expect(await bench.on(UBUNTU, "sudo --version 2>&1")).toContain("sudo-rs");
    expect(await refused(bench.ssh(UBUNTU, "curl file:///etc/fstab"))).toContain("(37)");
    expect(await bench.on(RHEL, "getenforce; firewall-cmd --state")).toBe("Enforcing\nrunning");
  });

  test("a kernel without the modules for iptables is refused", async () => {
    expect(await refused(bench.pulumi("preview"))).toContain("rhel: its kernel lacks nft_compat");
    await bench.on(RHEL, "cp /root/nft_compat.ko /lib/modules/$(uname -r)/kernel/net/netfilter && depmod");
  });

  test("they install, pass verify, and the next preview is empty", async () => {
    await timed("installing the two other systems", bench.up());
    await bench.verify();
    await bench.expectNoChanges();
    expect(await bench.on(RHEL, "getenforce; firewall-cmd --state")).toBe("Enforcing\nrunning");
  });

  test("Rust's date reads a unit's start and a Lease's times, by which a change is kept or rolled back", async () => {
    const checks =
      "source /var/lib/slipway/scripts/step.sh; stays_up kubelet.service; controllers_work || { sleep 5; controllers_work; }";
    expect(await bench.on(UBUNTU, `{ ${checks}; echo kept; } 2>&1`)).toBe("kept");
  });

  test("NetworkManager leaves the cluster's devices alone", async () => {
    const states = await bench.on(
      UBUNTU,
      "ip link add kube-ipvs0 up type dummy; sleep 3; nmcli -g DEVICE,STATE device",
    );
    for (const device of ["cni0", "flannel.1", "kube-ipvs0"]) expect(states).toContain(`${device}:unmanaged`);
  });

  test("VXLAN's checksums are computed by the kernel only beside VMware's driver", async () => {
    const offload = (address) => bench.on(address, "ethtool --show-offload flannel.1 | grep ^tx-checksumming");
    expect(await Promise.all([UBUNTU, RHEL].map(offload))).toEqual(["tx-checksumming: off", "tx-checksumming: on"]);
  });

  test("drift is seen with Rust's coreutils, and destroy wipes both", async () => {
    await bench.on(UBUNTU, "sed -i s/RestartSec=2/RestartSec=3/ /etc/systemd/system/kube-proxy.service");
    expect(await succeed(bench.pulumi("preview"))).toMatch(
      /ubuntu +restart kube-proxy +\/etc\/systemd\/system\/kube-proxy.service was changed/,
    );
    await succeed(bench.destroy());
    for (const address of [UBUNTU, RHEL]) {
      // Debian's SELinux policy comes with a module of that name.
      const policy = "/var/lib/selinux/default/active/modules/100/kubernetes";
      const search = `find /etc /var/lib ! -path ${policy} '(' -name '*slipway*' -o -name 'kube*' -o -name etcd ')'`;
      expect(await bench.on(address, search)).toBe("");
    }
  });
});
