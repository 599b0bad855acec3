#!/bin/bash
# Applies the files that it is given, which hold Kubernetes objects.
source "${0%/*}/step.sh"
begin "$@"
write_given_files
for path in "${!content[@]}"; do keep_applied "$path"; done
finish
