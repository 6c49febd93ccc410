package main

import (
	"fmt"
	"slices"
	"strings"
)

// differ describes the first difference between two answers to q, or returns nil.
func differ(q query, a, b answer) error {
	if q.Total && a.Total != b.Total {
		return fmt.Errorf("totals of %d and %d", a.Total, b.Total)
	}
	if n := min(len(a.Items), len(b.Items)); a.Heavy || b.Heavy {
		a.Items, b.Items = a.Items[:n], b.Items[:n]
	}
	if len(a.Items) != len(b.Items) {
		return fmt.Errorf("%d and %d items", len(a.Items), len(b.Items))
	}
	left, right := a.Items, b.Items
	switch {
	case q.IDs != nil, q.Insight == flowStats, q.Insight == flowTree, q.Insight == states:
		left, right = slices.SortedFunc(slices.Values(left), byID), slices.SortedFunc(slices.Values(right), byID)
	case a.OwnTieOrder || b.OwnTieOrder:
		left, right = untied(left, q.Limit), untied(right, q.Limit)
	}
	for i, x := range left {
		if y := right[i]; x.ID != y.ID || x.Measure != y.Measure || !x.ties(y) {
			return fmt.Errorf("item %d is %v and %v", i, x, y)
		}
	}
	return nil
}

func (x item) ties(y item) bool { return x.Timestamp.Equal(y.Timestamp) && x.Count == y.Count }

func (x item) String() string {
	text := x.ID
	if !x.Timestamp.IsZero() {
		text += " at " + stamp(x.Timestamp)
	}
	if x.Count > 0 {
		text += fmt.Sprintf(" with %d events", x.Count)
	}
	if x.Measure != 0 {
		text += fmt.Sprint(" and a measure of ", x.Measure)
	}
	return text
}

func byID(x, y item) int { return strings.Compare(x.ID, y.ID) }

// untied returns a page with each run of ties sorted by id. The run that ends a full page loses its ids,
// since the order of ties decides which of them fit.
func untied(page []item, limit int) []item {
	page = slices.Clone(page)
	for rest := page; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].ties(rest[0]) {
			n++
		}
		slices.SortFunc(rest[:n], byID)
		if n == len(rest) && len(page) == limit {
			for i := range rest {
				rest[i].ID, rest[i].Measure = "", 0
			}
		}
		rest = rest[n:]
	}
	return page
}

func (a answer) filled() bool { return a.Heavy || int64(len(a.Items)) == min(a.Total, pageSize) }

func verifySnapshot(q query, got answer) error {
	if got.Total > q.AsOf || q.To.IsZero() && got.Total != q.AsOf {
		return fmt.Errorf("a total of %d as of %d", got.Total, q.AsOf)
	}
	if !got.filled() {
		return fmt.Errorf("%d events of a total of %d", len(got.Items), got.Total)
	}
	if slices.ContainsFunc(got.Items, func(it item) bool { return it.Seq > q.AsOf }) {
		return fmt.Errorf("an event above as_of %d", q.AsOf)
	}
	return nil
}

func verifySeq(q query, got answer) error {
	if got.Total == 0 || !got.filled() {
		return fmt.Errorf("%d events of a total of %d after seq %d", len(got.Items), got.Total, q.AfterSeq)
	}
	for i, it := range got.Items {
		if want := q.AfterSeq + 1 + int64(i); it.Seq != want {
			return fmt.Errorf("seq %d in place of %d", it.Seq, want)
		}
	}
	return nil
}

// String gives enough of a query to send it again by hand.
func (q query) String() string {
	if q.IDs != nil {
		return fmt.Sprintf("%d ids from %s", len(q.IDs), q.IDs[0])
	}
	text := fmt.Sprintf("limit=%d", q.Limit)
	if !q.From.IsZero() {
		text += "&from=" + stamp(q.From)
	}
	if !q.To.IsZero() {
		text += "&to=" + stamp(q.To)
	}
	for _, f := range q.Filters {
		text += "&" + f.Field + "=" + strings.Join(f.Values, "&"+f.Field+"=")
	}
	if q.Conditions != nil {
		text += "&filter=" + filterText(q.Conditions)
	}
	if q.GroupBy != "" {
		text += "&group_by=" + q.GroupBy
	}
	if q.AsOf != 0 {
		text += fmt.Sprint("&as_of=", q.AsOf)
	}
	if q.After != nil {
		text += " after " + q.After.Last.ID
	}
	return text
}
