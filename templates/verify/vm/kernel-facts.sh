# shellcheck shell=sh
echo "release=$(uname -r)"
[ ! -e /sys/fs/selinux/enforce ] || echo "enforce=$(cat /sys/fs/selinux/enforce)"
