# One control plane and two workers that you can already log in to.
config:
  slipway:ssh: { user: ops, privateKeyFile: ~/.ssh/id_ed25519 }
  slipway:hosts:
    control: { address: 192.0.2.10, roles: [control-plane] }
    worker: { address: 192.0.2.21, count: 2, roles: [worker] }
  slipway:kubernetes:
    version: "1.37.2"
