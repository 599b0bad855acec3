#!/bin/bash
# Takes HAProxy and keepalived off a node whose programs now use the user's own balancer.
source "${0%/*}/step.sh"
enter "$@"
drop_unwanted
