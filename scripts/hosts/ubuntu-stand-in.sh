# shellcheck shell=sh
# Puts the Rust coreutils in the place of GNU's, as Ubuntu 26.04 does.
for program in /usr/lib/cargo/bin/coreutils/*; do
    [ ! -e "/usr/bin/${program##*/}" ] || ln -sf "$program" /usr/bin/
done
cat --version | grep -q uutils
