# shellcheck shell=sh
# Runs a command with an empty /run, which is where every tool looks for a running systemd.
mount -t tmpfs tmpfs /run
exec "$@"
