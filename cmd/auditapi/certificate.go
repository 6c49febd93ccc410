package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"
)

// A certificate follows a pair of files, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu     sync.Mutex
	loaded *tls.Certificate
	readAt time.Time
	stale  bool // the files did not make a pair then
}

// current returns what the files held a second ago at most. While they do not make a pair, as in the middle
// of a renewal, it returns the last one that they did.
func (c *certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > time.Second {
		pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
		switch {
		case err == nil:
			c.loaded = &pair
		case c.loaded == nil:
			return nil, err
		case !c.stale:
			c.log.Warn("the old certificate stays in use until --tls-cert and --tls-key make a pair", "error", err)
		}
		c.readAt, c.stale = time.Now(), err != nil
	}
	return c.loaded, nil
}

// readRoots returns the certificates in a PEM file.
func readRoots(path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if roots := x509.NewCertPool(); roots.AppendCertsFromPEM(text) {
		return roots, nil
	}
	return nil, cmp.Or(err, errors.New("the file has no certificate in PEM"))
}
