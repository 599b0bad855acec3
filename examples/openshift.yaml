# A compact OKD cluster on bare metal. Only the bastion has a system before the install. See docs/openshift.md.
config:
  slipway:ssh: { user: ops, privateKeyFile: ~/.ssh/id_ed25519 }
  slipway:network: { subnet: 10.0.0.0/24, gateway: 10.0.0.1, dns: [10.0.0.1] }
  # Each installDisk is overwritten. A name such as /dev/sda may mean another disk at each boot, so these go by the bus.
  slipway:hosts:
    bastion: { address: 10.0.0.9, roles: [bastion] }
    bootstrap:
      address: 10.0.0.10
      roles: [bootstrap]
      macAddress: "02:00:00:00:00:10"
      installDisk: /dev/disk/by-path/pci-0000:00:17.0-ata-1
    m1:
      address: 10.0.0.11
      roles: [control-plane]
      macAddress: "02:00:00:00:00:11"
      installDisk: /dev/disk/by-path/pci-0000:00:17.0-ata-1
    m2:
      address: 10.0.0.12
      roles: [control-plane]
      macAddress: "02:00:00:00:00:12"
      installDisk: /dev/disk/by-path/pci-0000:00:17.0-ata-1
    m3:
      address: 10.0.0.13
      roles: [control-plane]
      macAddress: "02:00:00:00:00:13"
      installDisk: /dev/disk/by-path/pci-0000:00:17.0-ata-1
  slipway:openshift: { distribution: okd, version: 4.20.0-okd-scos.8, name: prod, baseDomain: example.com }
