# Three control planes and three workers as Proxmox VMs. docs/proxmox.md makes the token and the pool.
config:
  slipway:network: { subnet: 192.0.2.0/24, gateway: 192.0.2.1, dns: [192.0.2.1] }
  slipway:machines:
    provider: proxmox
    endpoint: https://pve.example.com:8006
    apiToken: slipway@pve!main=replace-me
    poolId: k8s
    # A dated URL, whose file does not change, and the SHA-256 of that file.
    image:
      url: https://images.example.com/debian-12-genericcloud-amd64.qcow2
      sha256: "0000000000000000000000000000000000000000000000000000000000000000"
  slipway:hosts:
    master: { address: 192.0.2.11, count: 3, roles: [control-plane] }
    worker: { address: 192.0.2.21, count: 3, roles: [worker], vm: { memoryGiB: 16, disks: [100] } }
  slipway:kubernetes:
    version: "1.37.2"
    endpoint: { virtualIp: 192.0.2.10 }
