# Three kubeadm control planes behind a virtual IP, reached through a jump host, with nightly snapshots.
config:
  slipway:ssh:
    user: ops
    jump: { address: gate.example.com, user: ops }
  slipway:hosts:
    control: { address: 192.0.2.11, count: 3, roles: [control-plane, etcd] }
    worker: { address: 192.0.2.21, count: 6, roles: [worker], dataDir: /data }
    gpu: { address: 192.0.2.41, roles: [worker], labels: { accelerator: gpu }, taints: ["gpu=true:NoSchedule"] }
  slipway:kubernetes:
    version: "1.37.2"
    method: kubeadm
    endpoint: { virtualIp: 192.0.2.10, hostname: api.example.com }
  slipway:etcd:
    backup: { schedule: "03:00", keep: 14 }
  slipway:upgrade: { maxUnavailable: 2, drainTimeout: 10m }
  slipway:protect: true
