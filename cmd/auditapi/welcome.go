package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/internal/demo"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/web"
)

// welcome makes what a new user needs, and returns what serve prints once it listens. The only key that
// it spells out is the demo's, and only a terminal is shown a token for real events.
func welcome(ctx context.Context, db *database, keys *auth.Service, url string, withDemo, terminal bool) (string, error) {
	greeting, credential := "auditapi is listening on "+url+"\n", "$AUDITAPI_KEY"
	signIn := ""
	if db.dir != "" {
		key, err := firstKey(ctx, db, keys, "default", datadir.DefaultKey)
		if err == nil && terminal {
			signIn, err = pageToken(ctx, keys, key)
		}
		if err != nil {
			return "", err
		}
		path := filepath.Join(string(db.dir), string(datadir.DefaultKey))
		greeting += "The key of tenant default is in " + path + "; other auditapi commands find it there.\n"
		credential = "$(cat '" + strings.ReplaceAll(path, "'", `'\''`) + "')"
	}
	if withDemo {
		var err error
		if credential, err = firstKey(ctx, db, keys, "demo", datadir.DemoKey); err != nil {
			return "", err
		}
		if err := fillDemo(ctx, db, keys, credential); err != nil {
			return "", fmt.Errorf("filling the demo: %w", err)
		}
		greeting += "Tenant demo has a week of made-up events.\n"
		signIn = credential
	}
	greeting += "\n  Open " + web.Link(url, signIn) + "\n"
	if signIn == "" {
		greeting += "  " + linkHint + "\n"
	}
	return fmt.Sprintf("%s\n  curl -H \"Authorization: Bearer %s\" '%s/v1/events?limit=3'\n\n", greeting, credential, url), nil
}

// pageToken returns a token for the link, or "" if the key has been revoked or may not make one.
func pageToken(ctx context.Context, keys *auth.Service, key string) (token string, err error) {
	p, err := keys.Authenticate(ctx, key)
	if err == nil {
		token, _, err = p.Delegate(linkTerms())
	}
	if problem.CodeOf(err) != "" {
		return "", nil
	}
	return token, err
}

// firstKey returns the data folder's key for a tenant, and makes one if the folder or the tenant has none.
func firstKey(ctx context.Context, db *database, keys *auth.Service, tenant string, name datadir.KeyName) (string, error) {
	if db.dir != "" {
		existing, err := keys.Keys(ctx, tenant)
		if err != nil {
			return "", err
		}
		if token, err := db.dir.Key(name); len(existing) > 0 && !errors.Is(err, fs.ErrNotExist) {
			return token, err
		}
	}
	token, err := keys.CreateKey(ctx, tenant, []auth.Permission{auth.Write, auth.Read, auth.Restricted, auth.Export, auth.Admin}, nil)
	if err == nil && db.dir != "" {
		err = db.dir.SaveKey(name, token)
	}
	return token, err
}

// fillDemo stores a week of events that ends now, unless the tenant has some from the last day.
func fillDemo(ctx context.Context, db *database, keys *auth.Service, token string) error {
	p, err := keys.Authenticate(ctx, token)
	if err != nil {
		return err
	}
	grant, err := p.Gate(auth.Access{Write: true, Log: scope.EventsLog})
	if err != nil {
		return err
	}
	now := time.Now()
	recent := &store.PageQuery{Count: true}
	recent.From, recent.To, recent.AsOf = event.MicrosOf(now.AddDate(0, 0, -1)), event.MaxTime, store.AtHead
	if page, err := db.store.Log(grant.Log, p.TenantKey).Page(ctx, recent, nil); err != nil || page.Total > 0 {
		return err
	}
	lines := demo.Events(demo.Options{Seed: uint64(now.Unix()), Count: event.MaxBatchEvents, End: now, Span: 7 * 24 * time.Hour})
	events, err := event.ParseBatch(bytes.Join(slices.Collect(lines), []byte("\n")))
	if err == nil {
		_, err = db.store.Append(ctx, grant.Log, ingest.Prepare(p.TenantKey, events))
	}
	return err
}
