package main

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// overviewRequests are those of the web page's overview, without their scope. A test of the page holds it to them.
// The first takes the snapshot that the others read.
//
//go:embed overview.txt
var overviewRequests string

const (
	browserConnections = 6 // to one host
	overviewLoads      = 10
)

// runOverview times all the requests of an overview of some share of the events' span, from the first to the last.
func (b *bench) runOverview(ctx context.Context, name string, width float64) {
	fig := b.report.figure(name, unitMillis)
	if b.ours == nil {
		return
	}
	b.attempt(ctx, fig, b.ours, func(ctx context.Context) error {
		if err := b.ours.allow(ctx, defaultMemory); err != nil {
			return err
		}
		d := draw{Rand: rand.New(rand.NewPCG(b.seed, 0)), profile: b.profile}
		var latencies []time.Duration
		for began := time.Now(); len(latencies) < 2 || len(latencies) <= overviewLoads && time.Since(began) < 10*b.duration; {
			q, start := d.ranged(width), time.Now()
			if err := b.ours.overview(ctx, q); err != nil {
				return fmt.Errorf("%v: %w", q, err)
			}
			latencies = append(latencies, time.Since(start))
		}
		fig.setMedian(nameOurs, latencies[1:]) // The first warms up.
		return nil
	})
}

// overview sends the requests as a browser does, and fails unless the tiles and the figures count the same.
func (a *auditapi) overview(ctx context.Context, q query) error {
	paths := strings.Fields(overviewRequests)
	scope := url.Values{"from": {stamp(q.From)}, "to": {stamp(q.To)}}
	get := func(path string) (answer, error) {
		do, err := a.wire.prepare(path+"&"+scope.Encode(), a.header(""), nil, decodeEnvelope)
		if err != nil {
			return answer{}, err
		}
		return do(ctx, true)
	}
	head, err := get(paths[0])
	if err != nil {
		return err
	}
	scope.Set("as_of", strconv.FormatInt(head.AsOf, 10))

	answers := make([]answer, len(paths))
	var requests errgroup.Group
	requests.SetLimit(browserConnections)
	for i := 1; i < len(paths); i++ {
		requests.Go(func() (err error) {
			answers[i], err = get(paths[i])
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	totals := map[string]int64{} // the tiles come first
	for i, path := range paths {
		totals[path] = answers[i].Total
		if figure, ok := strings.CutPrefix(path, "/v1/stats/"); ok {
			list, _, _ := strings.Cut(figure, "?")
			if tile := totals["/v1/"+list+"?limit=0"]; tile != totals[path] {
				return fmt.Errorf("%s counts %d, and its tile %d", path, totals[path], tile)
			}
		}
	}
	return nil
}
