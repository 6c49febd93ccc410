// Command shop is a small SaaS that shows each of its two customers their own audit log.
//
// Its back end holds the key. A customer's browser gets only a short-lived token that is pinned to that customer.
// docs/web.md says how to run it.
package main

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"flag"
	"fmt"
	"html/template"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"
)

//go:embed page.html static
var files embed.FS

var page = template.Must(template.ParseFS(files, "page.html"))

// A user works for one of the shop's customers.
type user struct{ ID, Name, Customer, Colour string }

var users = []user{
	{"u1", "Bakery manager", "bakery", "#9a4a12"},
	{"u2", "Garage manager", "garage", "#0f6b62"},
}

type shop struct{ auditURL, key string }

func main() {
	addr := flag.String("addr", "127.0.0.1:8081", "where the shop listens")
	flag.Parse()
	s := shop{strings.TrimRight(os.Getenv("AUDITAPI_URL"), "/"), os.Getenv("AUDITAPI_KEY")}
	if s.auditURL == "" || s.key == "" {
		log.Fatal("set AUDITAPI_URL, and AUDITAPI_KEY to a key with write, read and restricted")
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/"+users[0].Customer+"/", http.StatusFound))
	mux.Handle("GET /static/", http.FileServerFS(files))
	for _, u := range users {
		mux.Handle("GET /"+u.Customer+"/{$}", as(u, s.showPage))
		mux.Handle("POST /"+u.Customer+"/orders", as(u, s.placeOrder))
		mux.Handle("POST /"+u.Customer+"/audit-token", as(u, s.makeToken))
	}
	log.Printf("the shop is at http://%s", *addr)
	log.Fatal((&http.Server{Addr: *addr, Handler: mux, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe())
}

// as stands in for the shop's own sign-in. A real one must take the user from the session, and never from the path.
func as(u user, handle func(http.ResponseWriter, *http.Request, user) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r, u); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	})
}

type object = map[string]any

func (s shop) showPage(w http.ResponseWriter, _ *http.Request, u user) error {
	return page.Execute(w, object{"User": u, "Users": users, "AuditURL": s.auditURL})
}

// placeOrder records an event that names its customer, which is what the tokens are pinned to.
func (s shop) placeOrder(w http.ResponseWriter, r *http.Request, u user) error {
	return s.post(r.Context(), w, "/v1/events", object{
		"timestamp": time.Now(), "activity_type": "ORDER_PLACED", "outcome": "success",
		"actor":    object{"id": u.ID, "name": u.Name},
		"entity":   object{"type": "Order", "id": fmt.Sprintf("%s-%d", u.Customer, time.Now().UnixMilli()%1e6)},
		"metadata": object{"customer": u.Customer},
	})
}

func (s shop) makeToken(w http.ResponseWriter, r *http.Request, u user) error {
	return s.post(r.Context(), w, "/v1/tokens", object{
		"pin": object{"metadata.customer": []string{u.Customer}}, "restricted": []string{"actor.name"}, "subject": u.ID,
	})
}

// post calls auditapi, and passes its answer on.
func (s shop) post(ctx context.Context, w io.Writer, path string, body object) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.auditURL+path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + s.key}, "Content-Type": {"application/json"}}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		problem, _ := io.ReadAll(res.Body) // the status says enough if this fails
		return fmt.Errorf("auditapi answered %s: %s", res.Status, problem)
	}
	_, err = io.Copy(w, res.Body)
	return err
}
