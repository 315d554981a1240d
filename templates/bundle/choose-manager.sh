#!/bin/sh
# Runs the script beside it that is for this node's package manager.
# Azure Linux's yum and dnf may be links to tdnf, and EL's yum is one to dnf.
for manager in tdnf dnf zypper; do
    if command -v "$manager" >/dev/null; then
        exec sh "$(dirname "$0")/install-$manager.sh" "$@"
    fi
done
exec sh "$(dirname "$0")/install-yum.sh" "$@"
