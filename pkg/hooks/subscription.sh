#!/bin/sh
# $0 is the moment, such as after-install.
script=${DPKG_ROOT-}/usr/libexec/kube-repo/subscription
[ ! -e "$script" ] || exec /bin/sh "$script" "$0"
