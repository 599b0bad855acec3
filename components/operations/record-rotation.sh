#!/bin/bash
# Records how far a rotation has come, so that a run that is cut off never goes back to CAs that some hosts have dropped.
source "${0%/*}/step.sh"
enter "$@"
keep rotation "${setting[stage]}"
