# shellcheck shell=sh
# Writes the file $1, from the base64 in $2 or else from stdin.
umask 022
mkdir -p "${1%/*}/"
if [ $# = 2 ]; then printf %s "$2" | base64 -d; else cat; fi >"$1"
