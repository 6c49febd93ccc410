package conformance

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

const storedEvents = 900

// A tenant of the real server holds the events that the head of cases/server.yaml describes.
type tenant struct{ url, key, token string }

func newTenant(t *testing.T, site *harness.Site, server *harness.Server, name string) tenant {
	key := site.Key(name, "read,write,restricted,export,admin")
	var events []object
	for n := 1; n <= storedEvents; n++ {
		events = append(events, object{
			"id": eventID(n), "timestamp": fmt.Sprintf("2026-03-04T00:%02d:%02d.000000Z", n/2/60, n/2%60), "activity_type": "SAVED",
			"outcome":     []string{"failure", "success", "success"}[n%3],
			"entity":      object{"type": "Car", "id": fmt.Sprint("V-", n%300), "before_value": n - 300 + n/storedEvents, "after_value": n},
			"parent_flow": object{"type": "SYNC", "correlation_id": fmt.Sprint("txn-", (n+3)/4)},
			"metadata":    object{"partner_id": fmt.Sprint("p-", n%2)},
		})
	}
	c := server.Client(t, key)
	if res := c.Post("/v1/events", encode(events)); res.Status != http.StatusOK {
		t.Fatal(res)
	}
	token := c.Post("/v1/tokens", []byte(`{"pin":{"metadata.partner_id":["p-1"]}}`))
	return tenant{server.URL, key, gjson.GetBytes(token.Body, "token").Str}
}

func (t tenant) env() []string { return []string{"AUDITAPI_URL=" + t.url, "AUDITAPI_KEY=" + t.key} }

// noProxy keeps a developer's HTTPS_PROXY out of the way.
const noProxy = "no_proxy=127.0.0.1"

// overTLS starts a server with a private certificate, and is env for a program that trusts it as the manual says.
func (t tenant) overTLS(test *testing.T, site *harness.Site) []string {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		test.Fatal(err)
	}
	save := func(kind string, der []byte) string {
		path := filepath.Join(test.TempDir(), "tls.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			test.Fatal(err)
		}
		return path
	}
	certificate := save("CERTIFICATE", lender.Certificate().Raw)
	t.url = site.Serve("--tls-cert", certificate, "--tls-key", save("PRIVATE KEY", key)).URL
	return append(t.env(), noProxy, "SSL_CERT_FILE="+certificate, "NODE_EXTRA_CA_CERTS="+certificate)
}

func againstServer(t *testing.T, drive driver, cases []testCase, in tenant) {
	for _, c := range cases {
		if len(c.IDs) == 1 && c.IDs[0] == "every id, and 300 more" {
			c.IDs = nil
			for n := storedEvents + 300; n > 0; n-- {
				c.IDs = append(c.IDs, eventID(n))
			}
		}
		t.Run(c.Name, func(t *testing.T) {
			c.check(t, drive, func(*testing.T) (string, string) {
				if c.Pinned {
					return in.url, in.token
				}
				return in.url, in.key
			})
		})
	}
}
