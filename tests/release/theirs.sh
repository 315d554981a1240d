# shellcheck shell=bash
# Makes the current folder a repository with other people's tools, signed with the key called `key`.

# clearsign GPG-FLAG...
clearsign() { gpg --yes "$@" --clearsign -o InRelease Release; }

index_debs() {
    rm -f Release InRelease
    apt-ftparchive packages . >Packages
    gzip -kf Packages
    xz -kf Packages
    apt-ftparchive release . >../Release.new
    mv ../Release.new Release
    clearsign -u =key
}

# list_only FILE: a signed Release that lists it, unread.
list_only() {
    printf 'SHA256:\n %s %s %s\n' "$(sha256sum <"$1" | cut -c-64)" "$(wc -c <"$1")" "$1" >Release
    clearsign -u =key
}

# index_rpms [CREATEREPO-FLAG...]
index_rpms() {
    rm -rf repodata
    createrepo_c --quiet "$@" .
    gpg -u =key --armor --detach-sign repodata/repomd.xml
}
