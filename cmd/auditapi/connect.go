package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/datadir"
)

func envKey() string { return strings.TrimSpace(os.Getenv("AUDITAPI_KEY")) }

// connect returns a client for AUDITAPI_URL and AUDITAPI_KEY. The data folder supplies whichever is not set,
// but its key goes to no server other than its own.
func connect(options ...client.Option) (*client.Client, error) {
	url, key := os.Getenv("AUDITAPI_URL"), envKey()
	if url != "" && key != "" {
		return client.New(url, key, options...)
	}
	dir, err := datadir.Locate()
	if err != nil {
		return nil, err
	}
	local, err := dir.ServerURL()
	switch {
	case url != "" && (err != nil || strings.TrimRight(url, "/") != local):
		return nil, errors.New("AUDITAPI_URL needs AUDITAPI_KEY: the data folder's key is only for the server that runs in that folder")
	case errors.Is(err, datadir.ErrNotRunning):
		return nil, fmt.Errorf("no server is running in %s: start auditapi serve, or set AUDITAPI_URL and AUDITAPI_KEY", dir)
	case err != nil:
		return nil, err
	}
	if key == "" {
		if key, err = dir.Key(datadir.DefaultKey); err != nil {
			return nil, fmt.Errorf("set AUDITAPI_KEY, as the data folder has no key to give: %w", err)
		}
	}
	return client.New(local, key, options...)
}
