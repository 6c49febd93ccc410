#!/bin/sh
# Usage: browser.sh chromium|firefox. Prints the browser's path: the one in CHROMIUM or FIREFOX if that is set, or one
# on the machine, or one that it installs.
set -eu

case $1 in
chromium)
	variable=CHROMIUM package=chromium
	set -- chromium chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
	;;
firefox)
	variable=FIREFOX package=firefox-esr
	set -- firefox-esr firefox /Applications/Firefox.app/Contents/MacOS/firefox
	;;
esac

if chosen=$(printenv $variable) && [ -n "$chosen" ]; then
	command -v "$chosen" || { echo "$variable=$chosen is not a program" >&2; exit 1; }
	exit
fi
for name; do command -v "$name" && exit; done
if command -v apt-get >/dev/null; then
	echo "The browser tests need $package. Installing it." >&2
	sudo=$([ "$(id -u)" = 0 ] || echo sudo)
	$sudo apt-get update >&2
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $package fonts-dejavu-core >&2
	command -v $package && exit
fi
echo "The browser tests need $package: install it, or set $variable to its path." >&2
exit 1
