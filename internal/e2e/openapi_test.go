package e2e

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// exampleVariables gives each variable of the OpenAPI document's examples a value. Most are the id of something
// that another operation's example makes. A value is made afresh for each example, which may then destroy it.
var exampleVariables = map[string]func(*examples) string{
	"AUDITAPI_KEY": func(x *examples) string { return x.key },
	"EVENT":        func(x *examples) string { return x.log[0]["id"] },
	"ERASURE":      madeBy("createErasure"),
	"HOLD":         madeBy("placeHold"),
	"KEY_ID":       madeBy("createKey"),
	"SITE":         madeBy("reportSite"),
	"RECEIVER_URL": func(x *examples) string { return x.receiverURL },
	"RUN":          func(x *examples) string { return x.ended(x.order(ordering(`{}`)), "succeeded").ID },
	"UNFINISHED_RUN": func(x *examples) (id string) { // A run this small stays unfinished only if it is canceled in time.
		harness.Eventually(x.t, "a run is canceled", func() bool {
			run := x.order(ordering(`{}`))
			id = run.ID
			return x.Do(post(run.path(":cancel"), nil)).Status == http.StatusOK
		})
		return id
	},
	"WEBHOOK": func(x *examples) string {
		r := x.subscribe(map[string]any{"after_seq": 0}, func(*http.Request, event) int { return http.StatusServiceUnavailable })
		x.awaitWebhook(r, "deliveries are pending", func(w webhook) bool { return w.Deliveries["pending"] > 0 })
		return r.ID
	},
}

func madeBy(operation string) func(*examples) string {
	return func(x *examples) string { return gjson.Get(x.run(operation), "id").Str }
}

// examples runs the shell commands that the OpenAPI document has under x-codeSamples.
type examples struct {
	*fixture
	operations  map[string]*openapi3.Operation
	variables   map[string]func(*examples) string
	receiverURL string
	noticeSeq   string
}

func TestEveryOperationHasAnExampleThatWorks(t *testing.T) {
	x := &examples{fixture: startSending(t), operations: map[string]*openapi3.Operation{}, variables: exampleVariables}
	x.story()
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	x.receiverURL = receiver.URL
	for _, item := range harness.Spec(t).Paths.Map() {
		for _, operation := range item.Operations() {
			x.operations[operation.OperationID] = operation
		}
	}
	for _, id := range slices.Sorted(maps.Keys(x.operations)) {
		x.run(id)
	}
}

var shellVariable = regexp.MustCompile(`\$\{?([A-Z_]+)`)

// run returns what an operation's example prints. The example must make one request, which the document allows for
// that operation and the server grants.
func (x *examples) run(id string) string {
	source := gjson.GetBytes(encode(x.operations[id].Extensions["x-codeSamples"]), "0.source").Str
	statuses := make(chan int, 10)
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if called, err := harness.OperationOf(req); called != id || err != nil {
			x.t.Errorf("the example of %s calls %s: %v", id, called, err)
		}
		body, _ := io.ReadAll(req.Body)
		res, err := x.server.Client(x.t, "").Try(harness.Request{Method: req.Method, Target: req.RequestURI, Header: req.Header, Body: body})
		if err != nil {
			x.t.Error(err)
		}
		statuses <- res.Status
		_, _ = w.Write(res.Body)
	}))
	defer relay.Close()

	env := []string{"AUDITAPI_URL=" + relay.URL}
	for _, match := range shellVariable.FindAllStringSubmatch(source, -1) {
		if value, ok := x.variables[match[1]]; ok {
			env = append(env, match[1]+"="+value(x))
		}
	}
	r := shell(x.t, x.site.With(env...), x.t.TempDir(), "set -u\n"+source)
	if r.ExitCode != 0 || len(statuses) != 1 || <-statuses/100 != 2 {
		x.t.Errorf("the example of %s fails, or is missing:\n%s%+v", id, source, r)
	}
	return r.Stdout
}
