# Three control planes and three workers as Proxmox VMs, in 24 GiB of memory and 300 GiB of disk.
# docs/proxmox.md makes the token, the pool and the image store.
config:
  slipway:network: { subnet: 192.0.2.0/24, gateway: 192.0.2.1, dns: [192.0.2.1], searchDomain: k8s.internal }
  slipway:machines:
    provider: proxmox
    endpoint: https://pve.example.com:8006
    apiToken: slipway@pve!main=replace-me
    # ca: pve-root-ca.pem
    poolId: k8s
    imageDatastore: slipway
    tags: [kubernetes]
    # A dated URL, whose file does not change, and its sum from the SHA512SUMS beside it.
    image:
      url: https://cloud.debian.org/images/cloud/trixie/20261001-2618/debian-13-genericcloud-amd64-20261001-2618.qcow2
      sha512: f46f0671a6e5bdec5291ab8972bae2f10e5408c2f64a74078f11efc2f06a436a9d0313ed50e0472542eeabf780e9f7c792ac0a314c6c20507fcd9fd81b468c3d
  slipway:hosts:
    master: { address: 192.0.2.11, count: 3, roles: [control-plane] }
    worker: { address: 192.0.2.21, count: 3, roles: [worker], vm: { memoryGiB: 4 } }
  slipway:kubernetes:
    version: "1.37.2"
    endpoint: { virtualIp: 192.0.2.10 }
