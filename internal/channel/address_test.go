package channel

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
)

// These tests call pure functions: nothing here is dialled or looked up.

func ranges(texts ...string) (allow []netip.Prefix) {
	for _, text := range texts {
		allow = append(allow, netip.MustParsePrefix(text))
	}
	return allow
}

func TestOnlyPublicAndAllowedAddressesPass(t *testing.T) {
	for _, tt := range []struct {
		allow     []netip.Prefix
		scheme    string
		want      error
		addresses string
	}{
		{nil, "https", nil, "93.184.215.14 172.32.0.1 100.128.0.1 2606:2800::1 ::ffff:93.184.215.14 64:ff9b::93.184.215.14"},
		{nil, "http", errPlainText, "93.184.215.14 2606:2800::1"},
		{nil, "https", errNotPublic, `0.0.0.0 0.1.2.3 127.0.0.1 127.255.0.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254
			100.64.0.1 100.100.100.200 192.0.0.192 168.63.129.16 198.18.0.1 192.0.2.1 224.0.0.1 240.0.0.1 255.255.255.255
			:: ::1 fe80::1 fe80::1%eth0 2606:2800::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 100::1 2001:db8::1
			::ffff:127.0.0.1 ::ffff:169.254.169.254 ::127.0.0.1 ::ffff:0:10.0.0.1
			64:ff9b::127.0.0.1 64:ff9b::169.254.169.254 64:ff9b:1::10.0.0.1 2002:7f00:1::1 2001:0:1::1 none`},
		{ranges("10.1.0.0/16", "fd00:1::/32"), "http", nil, "10.1.2.3 ::ffff:10.1.2.3 fd00:1::5"},
		{ranges("10.1.0.0/16", "127.0.0.1/32"), "https", errNotPublic, "10.2.0.1 127.0.0.2 ::1 64:ff9b::127.0.0.1 none"},
		{ranges("::/0"), "https", errNotPublic, "::ffff:10.0.0.1"},
	} {
		for text := range strings.FieldsSeq(tt.addresses) {
			addr, err := netip.ParseAddr(text)
			if err != nil && text != "none" {
				t.Fatal(err)
			}
			if got := checkAddress(tt.allow, tt.scheme, addr); !errors.Is(got, tt.want) {
				t.Errorf("%s to %s, allowing %v: got %v, want %v", tt.scheme, text, tt.allow, got, tt.want)
			}
		}
	}
}

func TestAHopelessURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"https://u:hush@hooks.example:8443/hush?hush": "",
		"http://hooks.example/hush":                   "use https",
		"https://hooks.example@10.0.0.1/hush":         "not public",
		"https://[::ffff:7f00:1]/hush":                "not public",
		"https://hush.LOCALHOST./":                    "not public",
		"https://hooks.example:99999/hush":            "port",
		"https://hooks.example/hush#hush":             "https URL",
		"https://hush%zz/":                            "https URL",
		"https:///hush":                               "https URL",
		"ftp://hooks.example/hush":                    "https URL",
		"":                                            "https URL",
	} {
		err := CheckURL(nil, text)
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush")) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
