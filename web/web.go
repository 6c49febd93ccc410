// Package web serves the web page, the API reference, and the elements <audit-log> and <audit-count>.
//
// The files hold no data and need no key: the page reads through the public API like any other client.
// A key reaches it in a link's fragment, which a browser never sends, so no request line or access log
// holds one. Event text stays text twice over: the page never parses a string as markup, and its policy
// makes the browser refuse any attempt to.
//
// The folder dist is built from src by `make web`, and is committed so that the go command needs no Node.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

//go:embed dist
var dist embed.FS

// Paths are the patterns of what [Handler] serves.
var Paths = []string{"/", "/docs", "/docs/", "/embed", "/sign-in", "/sign-in.json", "/assets/*"}

// Options say whom else the page deals with.
type Options struct {
	Hosts    []string // the origins whose pages may hold an <audit-log>
	Provider Provider
}

// A Provider is where the page signs people in, by OpenID Connect. The zero value is none.
type Provider struct {
	Issuer   string `json:"issuer,omitempty"`
	ClientID string `json:"client_id,omitempty"`
	Audience string `json:"audience,omitempty"`
	Scope    string `json:"scope,omitempty"`
}

// Handler answers GET and HEAD for [Paths].
func Handler(o Options) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		if r.URL.Path == "/docs/" {
			// Unlike http.Redirect, this stays relative, and so keeps the prefix under which a proxy serves the page.
			header.Set("Location", "../docs")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		name := fileAt(r.URL.Path)
		content, err := dist.ReadFile("dist" + name)
		if name == "/sign-in.json" {
			content, err = json.Marshal(o.Provider)
		}
		if err != nil {
			http.NotFound(w, r)
			return
		}
		header.Set("Content-Security-Policy", o.policy(name))
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}

// fileAt returns the name of the file at a URL's path, or "" if no file may be there.
func fileAt(path string) string {
	switch {
	case path == "/":
		return "/index.html"
	case path == "/docs", path == "/embed", path == "/sign-in":
		return path + ".html"
	case path == "/sign-in.json", strings.HasPrefix(path, "/assets/"):
		return path
	}
	return ""
}

// policy returns a file's Content-Security-Policy. Only the element's page may be framed, and only the page that
// signs in, which shows no events, may connect to another host.
func (o Options) policy(name string) string {
	peers, framers := "'self'", "'none'"
	switch issuer, err := url.Parse(o.Provider.Issuer); {
	case name == "/embed.html":
		framers = strings.Join(append([]string{"'self'"}, o.Hosts...), " ")
	case name == "/sign-in.html" && err == nil && issuer.Host != "":
		peers += " https: " + issuer.Scheme + "://" + issuer.Host // the token endpoint is often on another host
	}
	return "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src " + peers + "; base-uri 'none'; " +
		"form-action 'none'; frame-ancestors " + framers + "; require-trusted-types-for 'script'; trusted-types 'none'"
}
