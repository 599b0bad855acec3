#!/bin/bash
# read.sh WHAT...: prints what kubeadm has set up on this host, each part as "@slipway NAME BASE64". It changes nothing.
# An argument is "host", "cluster", or the path of a file or a folder.
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY

part() { echo "@slipway $(printf %s "$1" | base64 -w0) $("${@:2}" | base64 -w0)"; }
files() { find -L "$@" -maxdepth 3 -type f | head -n 50 | while read -r path; do part "$path" head -c 300000 "$path"; done; }
kube() { kubectl --kubeconfig /etc/kubernetes/admin.conf --cache-dir=/dev/null --request-timeout=60s "$@" --output json; }

# of_unit UNIT FILE: a file under /proc of the unit's process.
of_unit() { cat "/proc/$(systemctl show -p MainPID --value "$1")/$2"; }

# Slipway's own unit takes the place of the kubelet's, but a drop-in that names a command would still win.
foreign_drop_ins() { systemctl show -p DropInPaths --value kubelet containerd etcd | xargs -r grep -lE '^ExecStart=' | grep -v /10-kubeadm.conf; }

for what; do
  case $what in
    host)
      part kubelet of_unit kubelet cmdline
      part etcd of_unit etcd cmdline
      part etcd-environment of_unit etcd environ
      part etcd-version "/proc/$(systemctl show -p MainPID --value etcd)/exe" --version
      part containerd-unit of_unit containerd cmdline
      part containerd containerd config dump
      part containerd-defaults containerd config default
      part drop-ins foreign_drop_ins
      part docker systemctl show -p LoadState --value docker
      part signs ls /var/lib/kubelet/{kubeadm-flags.env,pki/kubelet-client-current.pem} /etc/etcd.env /var/lib/slipway/owned/runtime
      part hostname hostname
      files /etc/kubernetes/manifests /etc/kubernetes/pki/apiserver.crt
      ;;
    cluster)
      part nodes kube get nodes
      part objects kube get --namespace kube-system --ignore-not-found configmaps/{kubeadm-config,kube-proxy,coredns} daemonsets/kube-proxy deployments/{coredns,dns-autoscaler}
      ;;
    *) files "$what" ;;
  esac
done 2>/dev/null
echo "@slipway-end"
