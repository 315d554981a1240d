# shellcheck shell=sh
# Runs a script, then prints its status and marks the end of both streams.
script=$1
shift
LC_ALL=C SYSTEMD_COLORS=0 SYSTEMD_PAGER='' sh -ec "$script" sh "$@"
printf '\n%s\nkubesmith-end' "$?"
printf '\nkubesmith-end' >&2
