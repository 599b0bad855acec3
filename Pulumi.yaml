name: slipway
description: On-premises Kubernetes and OpenShift clusters over SSH
main: program.js
runtime:
  name: nodejs
  options:
    # The program is compiled, so Pulumi need not load a compiler.
    typescript: false
    # Node would otherwise let half a gigabyte of garbage pile up at 500 hosts.
    nodeargs: --heap-growing-percent=30
