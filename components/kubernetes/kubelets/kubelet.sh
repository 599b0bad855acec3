#!/bin/bash
# Runs the kubelet. It does not wait for the node to join, which takes another host's approval.
source "${0%/*}/step.sh"
source "$scripts/own-node.sh"
config=/var/lib/kubelet/config.yaml
loopback='^\s*nameserver\s+(127\.|::1\b)'

is_chosen() { grep -q "^$1:" <<<"${content[$config]}"; }

# In a pod a loopback resolver is the pod itself, and CoreDNS would ask itself without end.
choose_resolver() {
  for resolver in /etc/resolv.conf /run/systemd/resolve/resolv.conf /run/NetworkManager/no-stub-resolv.conf; do
    if grep -qsE '^\s*nameserver' "$resolver" && ! grep -qE "$loopback" "$resolver"; then return; fi
  done
  local rest
  rest=$(grep -svE "$loopback|^#" /etc/resolv.conf) || true
  # With no server at all the kubelet puts loopback back. This address is reserved, and leads nowhere.
  [[ $rest == *nameserver* ]] || rest+=$'\nnameserver 192.0.2.1'
  resolver=/etc/kubernetes/resolv.conf
  write 644 "$resolver" "$rest"$'\n'
}

begin "$@"
begin_trial kubelet.service kubelet_is_healthy
had_joined=false reached_api=false was_ready=false
if [[ -e /var/lib/kubelet/pki/kubelet-client-current.pem ]]; then
  had_joined=true
  if api_answers_at "$(node_endpoint)" 2>/dev/null; then reached_api=true; fi
  if [[ $this_run != rejoin ]] && node_is_ready &>/dev/null; then was_ready=true; fi
fi
if ! is_chosen resolvConf; then
  choose_resolver
  content[$config]+="resolvConf: $resolver"$'\n'
fi
# A container sees its host's swap, and must leave it alone.
if in_container && ! is_chosen failSwapOn; then content[$config]+=$'failSwapOn: false\n'; fi
# kubeadm's package brings a drop-in with a command of its own, which a file of the same name overrides.
drop_in=systemd/system/kubelet.service.d/10-kubeadm.conf
if [[ -e /etc/$drop_in || -e /usr/lib/$drop_in || -e /lib/$drop_in ]]; then write 644 "/etc/$drop_in" $'# Slipway runs this kubelet.\n'; fi
install_downloads
make_directory /etc/kubernetes/manifests
own_file /etc/kubernetes/kubelet.conf
write_given_files
if [[ $this_run == rejoin ]]; then
  systemctl stop kubelet.service
  rm -f /var/lib/kubelet/pki/kubelet-{client,server}-*.pem
fi
run_unit kubelet.service
keep installed/kubernetes "${setting[version]}"
# A kubelet that is yet to join is judged by the step that waits for its Node.
if $had_joined; then
  wait_for 90 "the kubelet to stay up" kubelet.service kubelet_is_healthy
else
  wait_for 90 "the kubelet" kubelet.service answers http://127.0.0.1:10248/healthz
fi
# Under kubeadm a new endpoint is not in the API server's certificate yet, so there an answer has to do.
if changed_files | grep -xF /etc/kubernetes/bootstrap-kubelet.conf >/dev/null; then
  if $reached_api; then wait_for 20 "the API at $(node_endpoint)" "" api_answers_at "$(node_endpoint)"; fi
elif $was_ready && is_on_trial; then
  wait_for 60 "its Node to be Ready" kubelet.service node_is_ready
fi
finish
