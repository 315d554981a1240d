# shellcheck shell=bash
# The body of a mock podman, under which a pull fetches nothing and the engine's store gains no false names.
# A distro's image is then $DEBIAN_HOST or $RPM_HOST, and a cluster's is the archive of its name in $ARCHIVES.
# With $HOSTS_ARE_BUILT, those two also answer for the hosts that an earlier run would have built.
image=${*: -1}
case $1 in
pull)
    echo "$image" >>"$PULLED"
    exit
    ;;
image)
    grep -qsxF "$image" "$PULLED" || [[ ${HOSTS_ARE_BUILT-} && $image == */kubesmith-host:* ]] || exit 125
    [[ $image == *debian* ]] && host=$DEBIAN_HOST || host=$RPM_HOST
    set -- "${@:1:$#-1}" "$host"
    ;;
save)
    name=${image##*/} parts=$(mktemp -d)
    archive=$ARCHIVES/${name/:/_}.tar
    [ -f "$archive" ] || archive=$(echo "$ARCHIVES/${name%:*}"_*.tar)
    tar -C "$parts" -xf "$archive"
    sed -i "s|\"RepoTags\": [^]]*|\"RepoTags\": [\"$image\"|" "$parts/manifest.json"
    tar -C "$parts" -cf "$3" manifest.json config.json layer.tar
    rm -r "$parts"
    exit
    ;;
run)
    # Only a host that is being built has the machine's network, to download what it lacks.
    [[ $* != *"--network host"* ]] || exit 125
    ;;
esac
