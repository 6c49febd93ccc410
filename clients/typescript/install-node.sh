#!/bin/sh
# Installs Node.js into bin/node, which the Makefile puts on PATH, unless PATH has one that the tools can run on.
# It comes from conda-forge if the machine has micromamba, and otherwise from nodejs.org or the NODE_MIRROR of it.
set -eu

version=24.11.1
root=$(cd "$(dirname "$0")/../.." && pwd)
home=$root/bin/node
PATH=$home/bin:$PATH

usable() {
	command -v npm >/dev/null && node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
process.exit(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19) ? 0 : 1)' 2>/dev/null
}

download() {
	command -v curl >/dev/null || sh "$root/internal/e2e/install.sh"
	name=node-v$version-$(go env GOHOSTOS)-$(go env GOHOSTARCH | sed s/amd64/x64/)
	from=${NODE_MIRROR:-https://nodejs.org/dist}/v$version
	scratch=$(mktemp -d "$home.XXXXXX")
	trap 'rm -rf "$scratch"' EXIT
	cd "$scratch"
	curl -fsSL -O "$from/$name.tar.gz" -O "$from/SHASUMS256.txt"
	grep " $name.tar.gz\$" SHASUMS256.txt >sum
	$(command -v sha256sum || echo shasum -a 256) -c sum
	tar -xzf "$name.tar.gz"
	mv "$name" "$home"
}

if usable; then exit; fi
echo "The web page and the TypeScript client need Node.js 20.19 or newer. Installing it into bin/node." >&2
rm -rf "$home"
mkdir -p "$root/bin"
if command -v micromamba >/dev/null; then
	micromamba create --yes --quiet --prefix "$home" --override-channels --channel conda-forge "nodejs=${version%%.*}" >&2
else
	download >&2
fi
hash -r
usable || { echo "The Node.js in bin/node does not run here. Install it in another way." >&2; exit 1; }
