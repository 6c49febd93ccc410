package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// issue writes a new self-signed certificate for loopback and its key, and returns what trusts only that.
func issue(t *testing.T, certFile, keyFile string) *tls.Config {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	if err := errors.Join(certErr, keyErr, os.WriteFile(certFile, text, 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)); err != nil {
		t.Fatal(err)
	}
	trusting := &tls.Config{RootCAs: x509.NewCertPool()}
	trusting.RootCAs.AppendCertsFromPEM(text)
	return trusting
}

func TestTLSFollowsItsFiles(t *testing.T) {
	t.Parallel()
	site, dir := harness.Migrated(t), t.TempDir()
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	fails(t, site, "cert.pem", "serve", "--addr=127.0.0.1:0", "--tls-cert", cert, "--tls-key", key)
	trusting := issue(t, cert, key)
	fails(t, site, "tls-key", "serve", "--addr=127.0.0.1:0", "--tls-cert", cert)

	server := site.Serve("--tls-cert", cert, "--tls-key", key)
	client := site.With("AUDITAPI_URL="+server.URL, "AUDITAPI_KEY="+site.Key("acme", "read"), "SSL_CERT_FILE="+cert)
	if count := client.Run("count"); count != "0\n" || !strings.HasPrefix(server.URL, "https://") {
		t.Errorf("%s counts %q", server.URL, count)
	}

	address, broken := strings.TrimPrefix(server.URL, "https://"), os.WriteFile(key, nil, 0o600)
	harness.Eventually(t, "the log says that the files are of no use", func() bool {
		conn, err := tls.Dial("tcp", address, trusting)
		if err := errors.Join(broken, err); err != nil {
			t.Fatal(err)
		}
		return conn.Close() == nil && strings.Contains(server.Output(), "old certificate stays in use")
	})

	renewed := issue(t, cert, key)
	harness.Eventually(t, "the new certificate is in use", func() bool {
		conn, err := tls.Dial("tcp", address, renewed)
		return err == nil && conn.Close() == nil
	})
}
