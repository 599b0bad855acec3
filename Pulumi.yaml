name: slipway
description: On-premises Kubernetes and OpenShift clusters over SSH
main: program.js
runtime:
  name: nodejs
  options:
    # The program strips its own types and checks nothing, which saves every run several seconds.
    typescript: false
