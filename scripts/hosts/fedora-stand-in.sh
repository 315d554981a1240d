# shellcheck shell=sh
# Follows rpm-stand-in.sh. As on Fedora, `dnf` is dnf 5, and rpm refuses a package that no trusted key has signed.
[ -e /usr/bin/dnf ] || ln -s dnf5 /usr/bin/dnf
echo '%_pkgverify_level all' >>/etc/rpm/macros
# Debian turns on a plugin that keeps each package in a repository of its own, which Fedora does not install.
rm -f /etc/dnf/libdnf5-plugins/local.conf
