#!/bin/sh
# Installs SeaweedFS, the tests' S3 server, into bin/seaweedfs, unless it is there or on PATH. It comes from
# conda-forge if the machine has micromamba, and otherwise from its own releases.
set -eu

version=4.18
root=$(cd "$(dirname "$0")/../.." && pwd)
home=$root/bin/seaweedfs
if [ -x "$home/bin/weed" ] || command -v weed >/dev/null; then exit; fi

echo "The tests of the archive need an S3 server. Installing SeaweedFS into bin/seaweedfs." >&2
rm -rf "$home"
mkdir -p "$root/bin"
if command -v micromamba >/dev/null; then
	micromamba create --yes --quiet --prefix "$home" --override-channels --channel conda-forge "seaweedfs=$version" >&2
else
	mkdir -p "$home/bin"
	curl -fsSL -o "$home/weed.tar.gz" \
		"https://github.com/seaweedfs/seaweedfs/releases/download/$version/$(go env GOHOSTOS)_$(go env GOHOSTARCH).tar.gz"
	tar -xzf "$home/weed.tar.gz" -C "$home/bin" weed
	rm "$home/weed.tar.gz"
fi
"$home/bin/weed" version >/dev/null
