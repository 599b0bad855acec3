name: slipway
description: On-premises Kubernetes and OpenShift clusters over SSH
main: program.js
runtime:
  name: nodejs
  options:
    # The program strips its own types and checks nothing, which saves every run several seconds.
    typescript: false
    # Node would otherwise let half a gigabyte of garbage pile up at 500 hosts.
    nodeargs: --heap-growing-percent=30
