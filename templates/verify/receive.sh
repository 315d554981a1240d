# shellcheck shell=sh
# Copies stdin to the file $1.
umask 022
mkdir -p "${1%/*}/"
cat >"$1"
