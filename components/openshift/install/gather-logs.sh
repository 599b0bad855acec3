#!/bin/bash
# Has the installer gather the logs of the bootstrap machine and the control planes, and prints what it makes of them.
source "${0%/*}/step.sh"
enter "$@"
bundle=$state/log-bundle.tar.gz masters=()
for address in $(each master); do masters+=(--master "$address"); done
install -d -m 700 "$work/folder"
(umask 077 && echo "${setting[key]}" >"$work/key")
# The installer may end with an error although it has the logs, when it finds the cause in them.
timeout 900 openshift-install gather bootstrap --dir "$work/folder" --key "$work/key" \
  --bootstrap "${setting[bootstrap]}" "${masters[@]}" &>"$work/said" || true
made=("$work"/folder/log-bundle-*.tar.gz)
((${#made[@]} > 0)) || fail "the installer could not gather the logs: $(tail -n 1 "$work/said")"
install -m 600 "${made[0]}" "$bundle"
echo "@slipway output"
grep -E '^level=(error|fatal)' "$work/said" | tail -n 10 | cut -c -400 || true
echo "The machines' logs are in $bundle on ${setting[node]}."
