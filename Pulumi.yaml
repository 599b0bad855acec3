name: slipway
description: On-premises Kubernetes clusters over SSH
main: index.ts
runtime:
  name: nodejs
  options:
    # tsx strips the types and checks nothing, which saves every run several seconds.
    typescript: false
    nodeargs: --require tsx/cjs
