#!/bin/bash
# Writes the files that it is given.
source "${0%/*}/step.sh"
begin "$@"
write_given_files
finish
