# shellcheck shell=sh
# Runs a script and prints its status last. An engine's own exit codes overlap with a command's.
script=$1
shift
LC_ALL=C SYSTEMD_COLORS=0 SYSTEMD_PAGER='' sh -ec "$script" sh "$@"
printf '\nkubesmith-status:%s' "$?"
