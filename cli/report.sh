#!/bin/bash
# Prints a host's part of a report, each file after a line with its name. It follows pod-logs.sh, and reads no file that holds a key.
section() {
  printf '\n@slipway-file %s\n' "$1"
  "${@:2}" 2>&1
}

kube() { env -u HTTPS_PROXY -u https_proxy kubectl --kubeconfig /etc/kubernetes/super-admin.conf --cache-dir=/dev/null --request-timeout=20s "$@"; }

system() { uname -a; cat /etc/os-release; uptime; free -m; df -h -x overlay -x tmpfs; timedatectl; }
network() { ip -br address; ip route; ss -lntup; }
firewall() { iptables-save | grep -v KUBE-; nft list tables; }

section system.txt system
section network.txt network
section firewall.txt firewall
section units.txt systemctl list-units --all --no-pager --type service,timer
section containers.txt crictl ps --all
for program in $(own_units) $(static_pods); do section "$program.log" log_of "$program" 2000; done
if [[ -n $1 ]]; then
  section nodes.txt kube get nodes -o wide
  section pods.txt kube get pods --all-namespaces -o wide
  section events.txt kube get events --all-namespaces --sort-by .lastTimestamp
fi
