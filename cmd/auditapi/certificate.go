package main

import (
	"crypto/tls"
	"sync"
	"time"
)

// A certificate follows a pair of files, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string

	mu     sync.Mutex
	loaded *tls.Certificate
	readAt time.Time
}

// current returns what the files held a second ago at most. While they do not make a pair, as in the middle
// of a renewal, it returns the last one that they did.
func (c *certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > time.Second {
		pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
		if err == nil {
			c.loaded = &pair
		} else if c.loaded == nil {
			return nil, err
		}
		c.readAt = time.Now()
	}
	return c.loaded, nil
}
