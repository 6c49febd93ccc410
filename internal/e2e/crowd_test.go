package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestAnOrdinaryCrowdOfOneTenantIsNotRefused(t *testing.T) {
	f := start(t, "--queue-timeout=1m") // the machine's pace is not what is tested
	batches := times(200, func(int) []event { return times(10, func(int) event { return f.plain(nil) }) })
	var crowd sync.WaitGroup
	for _, batch := range batches {
		crowd.Go(func() {
			for _, request := range []harness.Request{appending(batch...), get("/v1/events?limit=5")} {
				if res, err := f.Try(request); err != nil || res.Status != http.StatusOK {
					t.Errorf("%s: %v %v", request.Target, res, err)
				}
			}
		})
	}
	if crowd.Wait(); f.count("") != 2000 {
		t.Errorf("%d events were stored", f.count(""))
	}
}

// Many libraries send a body in chunks, without saying how long it is.
func TestUploadsOfUnknownLengthDoNotWaitForEachOther(t *testing.T) {
	f := start(t, withMetrics, "--queue-timeout=0s", "--stall-timeout=1h")
	head := strings.Replace(f.head("/v1/events", 0), "Content-Length: 0", "Transfer-Encoding: chunked", 1)
	chunk := func(events ...event) string {
		text := encode(events)
		return fmt.Sprintf("%x\r\n%s\r\n", len(text), text)
	}
	uploads := times(8, func(int) net.Conn { return f.dial(head + chunk(f.sized(50<<10, "context"))) })
	f.awaitMetric(`auditapi_budget_used{budget="streams"}`, 8<<20)
	uploads = append(uploads, f.dial(head+chunk(f.sized(1<<20, "context"), f.sized(1<<20, "context"))))
	f.awaitMetric(`auditapi_budget_used{budget="bodies"}`, 32<<20)

	for _, upload := range uploads {
		_, _ = io.WriteString(upload, "0\r\n\r\n")
		if status, err := bufio.NewReader(upload).ReadString('\n'); !strings.Contains(status, " 200 ") {
			t.Errorf("an upload got %q, %v", status, err)
		}
	}
	if f.awaitRest(); f.count("") != 10 {
		t.Errorf("%d events were stored", f.count(""))
	}
}
