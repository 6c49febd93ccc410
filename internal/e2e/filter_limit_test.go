package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestTheLongestFilterGoesThrough(t *testing.T) {
	f := start(t)
	f.add(times(3, func(int) event { return f.plain(nil) })...)
	text := `context.x != "`
	text += strings.Repeat("é", (16<<10-len(text)-1)/2)
	text += strings.Repeat("%", 16<<10-len(text)-1) + `"`
	query := filtering(text, "")
	if w := f.finish(f.step(&walk{query: query}, 1)); len(w.items) != 3 {
		t.Errorf("got %v", w.items)
	}
	run := f.order(ordering(extracting("events", "ndjson", query)))
	f.placeHold(query)
	exported := f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key).Run("export", "--format", "ndjson", "--filter", text)
	if inRun, inExport := linesOf(t, f.resultOf(run)), linesOf(t, []byte(exported)); len(inRun) != 3 || len(inExport) != 3 {
		t.Errorf("a run has %v, and an export %v", inRun, inExport)
	}
}

// anyOf joins the most terms that a filter may have. format has a place for the number of each.
func anyOf(format string) string {
	return strings.Join(times(200, func(i int) string { return fmt.Sprintf(format, i) }), " OR ")
}

func TestMemoryUnderTheWorstFiltersAndFigures(t *testing.T) {
	f := start(t)
	zeros := "[" + strings.Repeat("0,", 240_000)
	f.add(times(4, func(i int) event {
		return f.plain(event{"activity_type": "WIDE", "entity.before_value": zeros + "1]", "entity.after_value": zeros + strconv.Itoa(i) + "]"})
	})...)
	shared := `{"text":"` + strings.Repeat("x", 5000) + `"}`
	f.addInPieces(times(16_000, func(i int) event { return f.plain(event{"context": shared, "entity.id": strconv.Itoa(i)}) })...)
	f.awaitMerges()
	f.serve() // whose peak is that of the reads
	nested := anyOf("context.a%d > 1")
	for range 31 {
		nested = "NOT (" + nested + ")"
	}
	for _, target := range []string{
		"/v1/events?limit=1&" + filtering(nested, "").Encode(), "/v1/events?limit=1&" + filtering(anyOf("entity.id:z%d"), "").Encode(),
		"/v1/events?limit=1&filter=changed()", "/v1/stats/events?group_by=entity.after_value&measure=p50(entity.before_value)&measure=distinct(entity.after_value)",
		"/v1/stats/events?group_by=id&group_by=context&group_by=context.text&top=100",
	} {
		f.look(target)
	}
	f.staysUnder(480) // of the 512 of --memory
}

func TestACallerWhoHangsUpEndsTheScan(t *testing.T) {
	t.Parallel()
	f := startWith(t, harness.Migrated(t))
	// Each term must go down through all of each value. That is minutes of work in one segment.
	f.add(times(300, func(i int) event {
		deep := strings.Repeat("[", 120) + `"\u00e9` + strconv.Itoa(i) + strings.Repeat("x", 20_000) + `"` + strings.Repeat("]", 120)
		return f.plain(event{"raw": deep, "context": deep})
	})...)
	cpu := func() float64 { return f.metrics()["process_cpu_seconds_total"] }
	for _, target := range []string{"/v1/events?limit=1&" + filtering(anyOf("raw:z%d"), "").Encode(), "/v1/stats/events?" + filtering(anyOf("context:z%d"), "").Encode()} {
		ctx, hangUp := context.WithCancel(t.Context())
		ended, began := make(chan error), cpu()
		go func() {
			_, err := f.Within(ctx).Try(get(target))
			ended <- err
		}()
		harness.Eventually(t, "the scan is at work", func() bool { return cpu() > began+0.3 })
		if hangUp(); <-ended == nil {
			t.Fatal("the scan was over before the caller hung up")
		}
		left := cpu()
		f.awaitRest()
		if spent := time.Duration((cpu() - left) * float64(time.Second)); spent > 2*time.Second {
			t.Errorf("%.40s worked on for %v", target, spent)
		}
	}
}
