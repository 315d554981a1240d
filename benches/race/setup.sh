#!/bin/sh
# Describes one package, holding only kubelet, to each rival.
cp "${KUBELET:?run this through make bench}" kubelet

mkdir tenfold
for _ in 0 1 2 3 4 5 6 7 8 9; do cat kubelet; done >tenfold/kubelet

cat >nfpm.yaml <<END
name: kubelet
arch: amd64
version: 1.34.3
maintainer: Benchmark <benchmark@example.invalid>
contents: [{ src: kubelet, dst: /usr/bin/kubelet }]
END
cat nfpm.yaml - >nfpm-gzip.yaml <<END
deb: { compression: "gzip:6" }
rpm: { compression: "gzip:6" }
END

mkdir -p tree/DEBIAN tree/usr/bin
cp kubelet tree/usr/bin
cat >tree/DEBIAN/control <<END
Package: kubelet
Version: 1.34.3
Architecture: amd64
Maintainer: Benchmark <benchmark@example.invalid>
Description: Benchmark
END

cat >kubelet.spec <<END
%global __os_install_post %{nil}
%global debug_package %{nil}
Name: kubelet
Version: 1.34.3
Release: 1
Summary: Benchmark
License: Apache-2.0
AutoReqProv: no
%description
Benchmark.
%install
install -D $PWD/kubelet %{buildroot}/usr/bin/kubelet
%files
/usr/bin/kubelet
END

mkdir -p crate/src
touch crate/src/lib.rs
cat >crate/Cargo.toml <<END
[workspace]
[package]
name = "kubelet"
version = "1.34.3"
edition = "2021"
description = "Benchmark"
license = "Apache-2.0"
[package.metadata.deb]
maintainer = "Benchmark <benchmark@example.invalid>"
depends = ""
assets = [["$PWD/kubelet", "usr/bin/", "755"]]
END
