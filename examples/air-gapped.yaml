# One host with no route out, a registry in the cluster, and the modules in ./modules. See docs/air-gapped.md.
config:
  slipway:ssh: { user: ops, privateKeyFile: ~/.ssh/id_ed25519 }
  slipway:hosts:
    site: { address: 10.0.0.11, roles: [control-plane, worker] }
  slipway:kubernetes: { version: "1.37.2" }
  slipway:downloads: { bundle: ./bundle }
  slipway:registry:
    type: internal
    # Replace it: pulumi config set --secret --path slipway:registry.password
    password: change-me
  slipway:modules: { directory: ./modules, namespace: apps, ingressDomainSuffix: apps.example.com }
