#!/bin/bash
# Keeps approve.sh running between runs of Pulumi.
source "${0%/*}/step.sh"
begin "$@"
place 755 /usr/local/lib/slipway/approve.sh "$scripts/approve.sh"
write_given_files
own unit slipway-approve.service
run_unit slipway-approve.timer
finish
