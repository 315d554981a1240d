#!/bin/sh
# Takes the place of a large program in a light copy of a package. It notes that something wanted the real one.
mkdir -p /kubesmith
echo "$0" >>/kubesmith/stubs-run
exit 1
