#!/bin/sh
# Installs the programs that the manual's examples use, unless they are there.
set -eu

missing=
for program in curl jq python3; do
	command -v "$program" >/dev/null || missing="$missing $program"
done
[ -n "$missing" ] || exit 0

echo "The tests run the manual's examples, which need these programs:$missing" >&2
command -v apt-get >/dev/null || { echo "Install them, and run the tests again." >&2; exit 1; }
sudo=$([ "$(id -u)" = 0 ] || echo sudo)
$sudo apt-get update
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing
