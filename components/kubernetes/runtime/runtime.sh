#!/bin/bash
# Makes a host fit to be a node: the kernel, containerd, runc and the CNI plugins.
source "${0%/*}/step.sh"
source "$scripts/links.sh"

# Another network's installer overwrites these plugins with its own, which must not count as drift.
seed_cni_plugins() {
  local url sums plugin
  read -r url sums <<<"${setting[seed]//\{arch\}/$(architecture)}"
  own_tree /opt/cni/bin
  fetch "$url" "$sums"
  unpack_fetched
  for plugin in "$work"/unpacked/*; do
    [[ -e /opt/cni/bin/${plugin##*/} ]] || mv "$plugin" /opt/cni/bin
  done
  relabel /opt/cni/bin
}

# containerd starts with a misspelt key or plugin, and ignores it.
check_config() {
  local plugin cause="containerd refuses slipway:containerd.config, and nothing was stopped"
  printf %s "$1" >"$work/tried.toml"
  if ! containerd --config "$work/tried.toml" config dump >/dev/null 2>"$work/said" || grep -qi 'unknown key' "$work/said"; then
    fail "$cause: $(tail -n 5 "$work/said")"
  fi
  containerd config default >"$work/default.toml"
  for plugin in $(each plugin); do grep -qF "[plugins.'$plugin']" "$work/default.toml" || fail "$cause: it has no plugin $plugin with settings."; done
}

set_up_node() {
  local tree config=/etc/containerd/config.toml contained=false
  for tree in $(each tree); do own_tree "$tree"; done
  own pod-network "${setting[pod-subnet]}"
  install_downloads
  if [[ -n ${setting[seed]:-} ]]; then seed_cni_plugins; fi

  if in_container; then contained=true; fi
  content[$config]=${content[$config]//\"@in-container@\"/$contained}
  if [[ -n ${setting[is-own-config]:-} ]]; then check_config "${content[$config]}"; fi
  content[$config]+=${setting[logins]:-}
  place 755 /usr/local/lib/slipway/kernel.sh "$scripts/kernel.sh"
  keep_network_manager_off
  mend_vxlan_on_vmware
  write_given_files
  run_unit slipway-kernel.service
  run_unit containerd.service
  wait_for 60 "containerd's CRI plugins" containerd.service cri_is_up
}

cri_is_up() { ctr --timeout 5s plugins list | grep -E '^io.containerd.grpc.v1 +cri .* ok' >/dev/null; }

begin "$@"
begin_trial "slipway-kernel.service containerd.service" cri_is_up
set_up_node
keep installed/containerd "${setting[version]}"
finish
