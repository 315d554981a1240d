# shellcheck shell=sh
# Prints those of the given programs that are not on the PATH.
for program; do
    command -v "$program" >/dev/null || echo "$program"
done
