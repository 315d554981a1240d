# shellcheck shell=sh
# Writes the text $3 to the file $1, with the mode $2. A rename works even where that file is running.
mkdir -p "${1%/*}/"
printf %s "$3" >"$1.part"
chmod "$2" "$1.part"
mv -f "$1.part" "$1"
