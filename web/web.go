// Package web serves the web page, the API reference and the <audit-count> element.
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
	"fmt"
	"net/http"
	"strings"
	"time"
)

//go:embed dist
var dist embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler answers GET and HEAD for /, /docs and /assets/*.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/docs/" {
			// Unlike http.Redirect, this stays relative, and so keeps the prefix under which a proxy serves the page.
			w.Header().Set("Location", "../docs")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		name := fileAt(r.URL.Path)
		content, err := dist.ReadFile(name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}

// fileAt returns the name in dist of the file at a URL's path, or "" if no file may be there.
func fileAt(path string) string {
	switch {
	case path == "/":
		return "dist/index.html"
	case path == "/docs":
		return "dist/docs.html"
	case strings.HasPrefix(path, "/assets/"):
		return "dist" + path
	}
	return ""
}
