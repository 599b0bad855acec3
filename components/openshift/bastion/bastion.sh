#!/bin/bash
# What the bastion's servers share, beyond the library that every host has.
declare this_run

# Prints "NAME ADDRESS" for each node that this run has yet to drain.
leavers() { tr , '\n' <<<"$this_run" | sed -n 's/=/ /p'; }

# RHEL 8's systemctl gives only whole seconds, and refuses the option with which units.sh asks for more.
if ! systemctl --timestamp=us+utc --version &>/dev/null; then
  started_before() { [[ -n $(find "$2" -newermt "@$(started_at "$1").999999") ]]; }
fi
