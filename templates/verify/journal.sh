# shellcheck shell=sh
# The end of kubelet's journal or, if it has none, of the host's.
journalctl --quiet --output short-monotonic --lines 15 --unit kubelet.service | grep . ||
    journalctl --quiet --output short-monotonic --lines 5
