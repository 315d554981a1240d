# shellcheck shell=sh
# Leaves a host as if systemd had never been installed, as far as a script can tell.
for prefix in '' /usr; do
    rm -f "$prefix"/bin/systemctl "$prefix"/bin/systemd-* "$prefix"/bin/journalctl \
        "$prefix"/lib/systemd/systemd "$prefix"/lib/systemd/systemd-*
done
