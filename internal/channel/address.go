package channel

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"code.dny.dev/ssrf"
)

// These name no address, which would tell a tenant what a name means on the server's network.
var (
	errNotPublic = errors.New("the address is not public, and the operator has not allowed it with --webhook-allow")
	errPlainText = errors.New("http is only for addresses that the operator has allowed with --webhook-allow; use https")
)

// public refuses IANA's special ranges, and the one address outside them at which Azure serves each machine.
var public = ssrf.New(ssrf.WithDeniedV4Prefixes(netip.MustParsePrefix("168.63.129.16/32")))

// checkAddress fails unless anything may be sent to an address by a scheme.
func checkAddress(allow []netip.Prefix, scheme string, addr netip.Addr) error {
	addr = addr.Unmap()
	if slices.ContainsFunc(allow, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return nil
	}
	if ssrf.IPv6NAT64Prefix.Contains(addr) { // a gateway dials the IPv4 address at its end
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	switch {
	case !addr.IsValid() || public.SafeAddr(addr) != nil:
		return errNotPublic
	case scheme != "https":
		return errPlainText
	}
	return nil
}

const maxURLBytes = 4 << 10

// CheckURL refuses early what could never be dialled. It looks no name up, as the answer may change: the check
// that counts is made on each connection. Its errors hold no part of the URL.
func CheckURL(allow []netip.Prefix, text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || len(text) > maxURLBytes || strings.ContainsAny(text, " #") {
		return errors.New("it must be an https URL of at most 4 KiB, with no space and no #")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return errors.New("its port must be from 1 to 65535")
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return checkAddress(allow, u.Scheme, addr)
	}
	switch {
	case len(allow) > 0:
		return nil
	case strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), ".localhost"):
		return errNotPublic
	case u.Scheme == "http":
		return errPlainText
	}
	return nil
}
