#!/bin/sh
# Installs PostgreSQL and PgBouncer with the system's package manager, unless the tests can find them.
set -eu
cd "$(dirname "$0")"

has() { command -v "$1" >/dev/null; }
as_root() {
	echo "+ $*" >&2
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Built first, so that a compile error is not taken for a missing PostgreSQL.
check=$(mktemp -d)
trap 'rm -r "$check"' EXIT
go build -o "$check/" ./check
if "$check/check" 2>/dev/null; then
	exit
fi

echo "The tests need PostgreSQL 15 or newer with pg_dump, and PgBouncer. Installing them." >&2
if has apt-get; then
	as_root apt-get update
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql pgbouncer
elif has dnf; then
	as_root dnf install -y postgresql-server postgresql pgbouncer
elif has zypper; then
	as_root zypper --non-interactive install postgresql-server postgresql pgbouncer
elif has apk; then
	as_root apk add postgresql postgresql-client pgbouncer
elif has pacman; then
	as_root pacman -S --needed --noconfirm postgresql pgbouncer
elif has brew; then
	brew install postgresql@18 pgbouncer
fi
"$check/check"
