# shellcheck shell=sh
# Sets kubelet's extra arguments to $2 in the environment file $1. It appends, since the unit may need the file's
# other variables, and starts a new line, since the file may not end in one.
mkdir -p "${1%/*}/"
printf '\nKUBELET_EXTRA_ARGS="%s"\n' "$2" >>"$1"
