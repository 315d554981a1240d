# shellcheck shell=sh
# Describes an image, given its package manager's command and the dependencies that it should have.
manager=$1
shift

ID='' VERSION_ID='' PRETTY_NAME=''
for file in /usr/lib/os-release /etc/os-release; do
    # shellcheck source=/dev/null
    [ ! -r "$file" ] || . "$file"
done
echo "os=$ID:$VERSION_ID"
echo "name=${PRETTY_NAME:-an unknown system}"

if [ -x /usr/lib/systemd/systemd ] || [ -x /lib/systemd/systemd ]; then
    systemctl --version | { read -r _ version _ && echo "systemd=$version"; }
fi

# A check that greps for a fault must not pass for want of grep.
for tool in base64 cat chmod cp cut date grep ln mkdir mv readlink rm seq sha256sum sleep touch tr wc; do
    command -v "$tool" >/dev/null || echo "no-tool=$tool"
done

for program in containerd ctr runc ip; do
    command -v "$program" >/dev/null || echo "no-program=$program"
done

command -v "$manager" >/dev/null || exit 0
echo "manager=$manager"

for dependency; do
    case $manager in
    apt-get) apt-get --simulate --no-download satisfy "$dependency" 2>&1 | grep -q ' 0 newly installed' ;;
    *) rpm --query --whatprovides "${dependency%% *}" >/dev/null ;;
    esac || echo "missing=$dependency"
done
