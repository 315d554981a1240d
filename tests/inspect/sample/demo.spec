Name: demo
Epoch: 2
Version: 1.2.3
Release: 4
Summary: A demonstration
License: Apache-2.0
URL: https://example.org/demo
Packager: Platform Team <platform@example.org>
AutoReqProv: no
Requires: mount, iptables >= 1.4.21, (runc or crun)
Recommends: socat
Suggests: jq
Conflicts: old-demo < 1.0

%description
First paragraph.

Second paragraph.

%install
cp -a %{getenv:PWD}/tree/. %{buildroot}

%post
echo installed

%triggerin -- systemd
echo triggered

%files
%config(noreplace) /etc/demo.conf
%caps(cap_net_raw=p) /usr/bin/demo
/usr/bin/demo-again
/usr/bin/link
/usr/share/demo
%ghost /run/demo.pid
