#!/bin/sh
# Prints the path of a Python, 3.11 or newer, that has the given modules. If there is none, it installs them: with
# apt-get where there is one, and otherwise with pip into bin/python.
set -eu

venv=$(cd "$(dirname "$0")/../.." && pwd)/bin/python
modules=$*

locate() {
	for python in python3 /usr/bin/python3 "$venv/bin/python"; do
		if "$python" -c 'import importlib.util, sys
sys.exit(sys.version_info < (3, 11) or not all(map(importlib.util.find_spec, sys.argv[1:])))' $modules 2>/dev/null; then
			command -v "$python"
			exit
		fi
	done
}

locate
echo "The Python client's build and tests need these modules: $modules. Installing them." >&2
if command -v apt-get >/dev/null; then
	sudo=$([ "$(id -u)" = 0 ] || echo sudo)
	packages=$(printf 'python3-%s ' $modules | sed s/python3-flit_core/flit/)
	$sudo apt-get update >&2
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3 $packages >&2
else
	python3 -m venv "$venv" >&2
	"$venv/bin/python" -m pip install $modules >&2
fi
locate
echo "Put Python 3.11 or newer, with $modules, on PATH as python3." >&2
exit 1
