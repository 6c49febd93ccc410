package main

import (
	"cmp"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/auditapi/auditapi/client"
)

const sampleSize = 50_000

// A profile is what a sample of the file says about the loaded events. Every query's parameters come from it.
type profile struct {
	// Reads stay within [first, end). That leaves out the last hundredth of the file, and all that ingest adds,
	// so the contenders still agree on a later run, however many events each has taken in.
	first, end time.Time
	events     []*client.Event // the sampled events in [first, end), oldest first

	types, groups, statuses, outcomes, errorCodes ranking
	entities, actors, flows                       ranking
	statusesOf                                    map[string][]string // by outcome; nil unless status decides it
	commonKey, rareKey                            string              // of metadata; "" if there is none
	commonValues                                  []string            // one for each event, so as skewed as the data
	rareValues                                    ranking
	broadKey                                      string // of metadata: another common key, with the fewest values
	broadValues                                   []string

	longestFlow time.Duration // as the flag says

	sampled int   // how many events the sample has in all
	stored  int64 // how many events the first contender holds
}

func newProfile(file eventFile, seed uint64) (*profile, error) {
	sample, err := file.sample(rand.New(rand.NewPCG(seed, 0)), sampleSize)
	if err != nil {
		return nil, err
	}
	if len(sample) < 100 {
		return nil, errors.New("the file has too few events to draw parameters from")
	}
	slices.SortStableFunc(sample, func(a, b *client.Event) int { return a.Timestamp.Compare(b.Timestamp) })
	at := func(thousandths int) time.Time { return sample[len(sample)*thousandths/1000].Timestamp }
	p := &profile{sampled: len(sample), first: at(1), end: at(990), statusesOf: statusesByOutcome(sample)}
	p.events = slices.DeleteFunc(sample, func(r *client.Event) bool { return r.Timestamp.Before(p.first) || !r.Timestamp.Before(p.end) })
	if len(p.events) == 0 {
		return nil, errors.New("nearly all of the file's events have one timestamp")
	}
	p.types = p.rank(func(r *client.Event) string { return r.ActivityType })
	p.groups = p.rank(func(r *client.Event) string { return r.ActivityGroup })
	p.statuses = p.rank(func(r *client.Event) string { return r.ActivityStatus })
	p.outcomes = p.rank(func(r *client.Event) string { return r.Outcome })
	p.errorCodes = p.rank(func(r *client.Event) string { return r.ErrorCode })
	p.entities = p.rank(func(r *client.Event) string { return r.Entity.ID })
	p.actors = p.rank(func(r *client.Event) string { return r.Actor.ID })
	p.flows = p.rank(func(r *client.Event) string { return cmp.Or(r.ParentFlow.CorrelationID, r.TargetFlow.CorrelationID) })
	p.chooseMetadata()
	return p, nil
}

func statusesByOutcome(sample []*client.Event) map[string][]string {
	outcomeOf, statuses := map[string]string{}, map[string][]string{}
	for _, r := range sample {
		known, seen := outcomeOf[r.ActivityStatus]
		if r.ActivityStatus == "" || seen && known != r.Outcome {
			return nil
		}
		if !seen {
			outcomeOf[r.ActivityStatus], statuses[r.Outcome] = r.Outcome, append(statuses[r.Outcome], r.ActivityStatus)
		}
	}
	return statuses
}

// chooseMetadata takes for common the key with the most values among those whose values repeat twenty times
// on average, and for rare the key with the most values among the rest.
func (p *profile) chooseMetadata() {
	keys := map[string]int{}
	for _, r := range p.events {
		for key := range r.Metadata {
			keys[key]++
		}
	}
	var common ranking
	repeating := map[string]ranking{}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if keys[key] < len(p.events)/10 {
			continue
		}
		values := p.rank(func(r *client.Event) string { return r.Metadata[key] })
		repeats := keys[key] >= 20*len(values)
		if repeats {
			repeating[key] = values
		}
		switch {
		case repeats && len(values) > len(common):
			p.commonKey, common = key, values
		case !repeats && len(values) > len(p.rareValues):
			p.rareKey, p.rareValues = key, values
		}
	}
	for _, key := range slices.Sorted(maps.Keys(repeating)) {
		if key != p.commonKey && (p.broadKey == "" || len(repeating[key]) < len(p.broadValues)) {
			p.broadKey, p.broadValues = key, repeating[key].all()
		}
	}
	for _, v := range common {
		p.commonValues = append(p.commonValues, slices.Repeat([]string{v.value}, v.count)...)
	}
}

// A ranking is a field's distinct values in the sample, the most frequent first.
type ranking []tally

type tally struct {
	value string
	count int
}

func (p *profile) rank(field func(*client.Event) string) ranking {
	counts := map[string]int{}
	for _, r := range p.events {
		counts[field(r)]++
	}
	delete(counts, "")
	var ranked ranking
	for value, count := range counts {
		ranked = append(ranked, tally{value, count})
	}
	slices.SortFunc(ranked, func(a, b tally) int { return cmp.Or(b.count-a.count, strings.Compare(a.value, b.value)) })
	return ranked
}

func (r ranking) where(keep func(count int) bool) (values []string) {
	for _, t := range r {
		if keep(t.count) {
			values = append(values, t.value)
		}
	}
	return values
}

func (r ranking) all() []string { return r.where(func(int) bool { return true }) }

// hot returns the values at least half as frequent as the top one.
func (r ranking) hot() []string { return r.where(func(n int) bool { return 2*n >= r[0].count }) }

// rare returns the values no more frequent than the median one.
func (r ranking) rare() []string { return r.where(func(n int) bool { return n <= r[len(r)/2].count }) }
