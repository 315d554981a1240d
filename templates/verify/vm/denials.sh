# shellcheck shell=sh
# Prints each denial of SELinux's, from every boot. They go to auditd where it runs, and otherwise to the journal.
log=$(mktemp)
trap 'rm "$log"' EXIT
journalctl --sync 2>/dev/null || sleep 1
journalctl --quiet --output cat >"$log"
[ ! -e /var/log/audit/audit.log ] || cat /var/log/audit/audit.log >>"$log"
grep -ai 'avc: *denied' "$log" || [ $? = 1 ]
