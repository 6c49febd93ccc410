package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
)

// A client's walk is timed against a bare loop in its own language, which only fetches pages and parses them.
const (
	clientWalks = "client-walk/"
	bareSuffix  = "/bare"
	walkRounds  = 3
)

// A lap is one timed walk. Its CPU is the client's alone, and 0 where that cannot be told from the benchmark's own.
type lap struct{ events, seconds, cpuSeconds float64 }

// A walker walks a range of time, "verified" or "bare".
type walker func(ctx context.Context, a *auditapi, how string, from, to time.Time) (lap, error)

var walkers = []struct {
	language string
	walk     walker
}{
	{"go", walkInGo},
	{"typescript", script("make -s clients/typescript/dist/index.js >&2 && PATH=bin/node/bin:$PATH node tools/bench/walkers/walk.mjs")},
	{"python", script(`PYTHONPATH=clients/python "$(sh clients/python/find.sh)" tools/bench/walkers/walk.py`)},
}

// runClientWalk takes the two ways in turn, so that both meet the same machine, and keeps the fastest lap of each.
func (b *bench) runClientWalk(ctx context.Context, name string, walk walker) {
	if b.ours == nil {
		return
	}
	verified, bare := b.report.figure(name, unitEvents), b.report.figure(name+bareSuffix, unitEvents)
	b.attempt(ctx, verified, b.ours, func(ctx context.Context) error {
		cuts := b.profile.cuts(b.walkCount/5, 1)
		want, err := b.ours.client.Events(client.Scope{From: cuts[0], To: cuts[1]}).Count(ctx)
		if err != nil {
			return err
		}
		rounds := min(walkRounds, 1+int(want)/10_000) // A walk of a few pages is too short to be worth repeating.
		for _, how := range slices.Repeat([]string{"bare", "verified"}, rounds) {
			got, err := walk(ctx, b.ours, how, cuts[0], cuts[1])
			if err != nil {
				return err
			} else if int64(got.events) != want {
				return fmt.Errorf("the %s walk gave %v events of %d", how, got.events, want)
			}
			fig := map[string]*figure{"verified": verified, "bare": bare}[how]
			if rate := got.events / got.seconds; rate > ours(fig) {
				fig.Values[nameOurs], fig.Notes[nameOurs] = rate, fmt.Sprintf("%d events", want)
				if got.cpuSeconds > 0 {
					fig.Notes[nameOurs] += fmt.Sprintf(", %.1f µs of the client's CPU each", 1e6*got.cpuSeconds/got.events)
				}
			}
		}
		return nil
	})
}

// timesBare returns how many times longer a verified walk takes than the bare loop.
func timesBare(r *report, f *figure) float64 {
	return quotient(ours(r.find(f.Operation+bareSuffix, f.Unit)), ours(f))
}

// script returns a walker that runs a shell command, in the root of the module, on a program in walkers/.
func script(command string) walker {
	return func(ctx context.Context, a *auditapi, how string, from, to time.Time) (got lap, err error) {
		goMod, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
		if err != nil {
			return got, err
		}
		cmd := exec.CommandContext(ctx, "sh", "-c", command+` "$@"`, "walk", how, event.MicrosOf(from).String(), event.MicrosOf(to).String())
		cmd.Dir, cmd.Stderr = filepath.Dir(strings.TrimSpace(string(goMod))), os.Stderr
		cmd.Env = append(os.Environ(), "AUDITAPI_URL="+a.client.URL(), "AUDITAPI_KEY="+a.key)
		out, err := cmd.Output()
		if err == nil {
			_, err = fmt.Sscan(string(out), &got.events, &got.seconds, &got.cpuSeconds)
		}
		return got, err
	}
}

func walkInGo(ctx context.Context, a *auditapi, how string, from, to time.Time) (got lap, err error) {
	start := time.Now()
	if how == "verified" {
		receipt, err := a.client.Events(client.Scope{From: from, To: to}).Each(ctx, func(client.Event) error { return nil })
		return lap{events: float64(receipt.Count), seconds: time.Since(start).Seconds()}, err
	}
	query := url.Values{"from": {event.MicrosOf(from).String()}, "to": {event.MicrosOf(to).String()}, "limit": {"200"}}
	for {
		page, err := a.barePage(ctx, query)
		got.events += float64(len(page.Items))
		//completeness:ignore the bare loop is what a verified walk is timed against
		if query.Set("cursor", page.NextCursor); err != nil || page.NextCursor == "" {
			got.seconds = time.Since(start).Seconds()
			return got, err
		}
	}
}

func (a *auditapi) barePage(ctx context.Context, query url.Values) (page client.Page[client.Event], err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.client.URL()+"/v1/events?"+query.Encode(), nil)
	if err != nil {
		return page, err
	}
	req.Header = a.header("")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return page, err
	}
	defer res.Body.Close()
	err = json.UnmarshalRead(res.Body, &page)
	return page, err
}
