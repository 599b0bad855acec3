# Copy this folder to modules/cilium, and set slipway:kubernetes.cni to none.
namespace: kube-system
chart: { repository: "https://helm.cilium.io", name: cilium, version: 1.20.5 }
