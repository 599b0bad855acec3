# Each node's pods then get their addresses from its part of slipway:kubernetes.podSubnet.
ipam: { mode: kubernetes }
# The chart would make Hubble's certificates anew in each run, which Slipway refuses.
hubble: { enabled: false }
# A second replica needs a second node, and the run would wait for it.
operator: { replicas: 1 }
