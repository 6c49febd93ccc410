#!/bin/sh
# Prints the path of Chromium or Chrome: CHROMIUM if it is set, or one on the machine, or one that it installs.
set -eu

locate() {
	for name in "${CHROMIUM:-chromium}" chromium-browser google-chrome \
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
		command -v "$name" && exit
		[ -z "${CHROMIUM:-}" ] || { echo "CHROMIUM=$CHROMIUM is not a program" >&2; exit 1; }
	done
}

locate
if command -v apt-get >/dev/null; then
	echo "The browser tests need Chromium. Installing it." >&2
	sudo=$([ "$(id -u)" = 0 ] || echo sudo)
	$sudo apt-get update >&2
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends chromium fonts-dejavu-core >&2
	locate
fi
echo "The browser tests need Chromium or Chrome: install one, or set CHROMIUM to its path." >&2
exit 1
