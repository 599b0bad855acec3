# Three machines in the local lab. `npm start` builds this stack.
config:
  slipway:machines: { provider: lab }
  slipway:network: { subnet: 10.77.0.0/24, gateway: 10.77.0.1 }
  slipway:hosts:
    control: { address: 10.77.0.10, roles: [control-plane] }
    worker: { address: 10.77.0.21, count: 2, roles: [worker] }
  slipway:kubernetes:
    version: "1.34.3"
