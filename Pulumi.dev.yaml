# yaml-language-server: $schema=stack.schema.json
# Three machines in the local lab. `npm start` builds this stack.
config:
  slipway:machines: { provider: lab }
  slipway:network: { subnet: 10.77.0.0/24, gateway: 10.77.0.1 }
  slipway:hosts:
    control: { address: 10.77.0.10, roles: [control-plane] }
    worker: { address: 10.77.0.21, count: 2, roles: [worker] }
  slipway:kubernetes:
    version: "1.34.3"
  # For the page in examples/website, take the # off the next three lines.
  # slipway:addons:
  #   loadBalancer: { addresses: 10.77.0.200-10.77.0.220 }
  #   ingress: { address: 10.77.0.200 }
# This salt goes with the lab's fixed passphrase. Leave it out of a copy that is meant for real hosts.
encryptionsalt: v1:xnPE1ZGQJC0=:v1:FZO5gxHFED/4kdUS:VFrAke1wCHoFW2jjjeLlFb5lmClEZQ==
