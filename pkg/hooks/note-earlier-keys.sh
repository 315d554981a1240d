#!/bin/sh
# The upgrade overwrites the keys, and the subscription script must learn which ones it dropped.
keys=${DPKG_ROOT-}/usr/share/kube-repo/keys.asc
state=${DPKG_ROOT-}/var/lib/kube-repo
[ -e "$keys" ] || exit 0
mkdir -p "$state" && cat "$keys" >>"$state/earlier-keys.asc"
