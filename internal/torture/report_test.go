//go:build unix

package torture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/auditapi/auditapi/client"
)

// report has the servers make an extract, and checks the file that they give.
func (u *user) report() error {
	u.rest(3 * time.Second)
	m, rd := u.model, u.begin(u.someScope(), pick(u, sorts...), u.oneIn(2))
	run, err := u.StartRun(u.ctx, client.Extract{Scope: rd.scope, Format: client.NDJSON, Options: rd.options()}, client.RunOptions{})
	if err != nil {
		return u.excuse(rd, err)
	}
	if _, err := u.AwaitRun(u.ctx, run.ID); err != nil {
		return fmt.Errorf("the run of %+v: %w", rd, err)
	}
	var file bytes.Buffer
	rd.began = time.Now() // an erasure destroys the results that were made before it too
	manifest, err := u.Download(u.ctx, run.ID, &file)
	if rd.restricted && errors.Is(err, client.ErrGone) {
		u.seen.add("report results destroyed by an erasure", 1)
		return nil
	} else if err != nil {
		return fmt.Errorf("the result of %+v: %w", rd, err)
	}
	var items []client.Event
	for line := range bytes.Lines(file.Bytes()) {
		var e client.Event
		if err := json.Unmarshal(line, &e); err != nil {
			return err
		}
		items = append(items, e)
	}
	u.seen.add("report runs", 1)
	err = u.judge(rd, manifest.Receipt, func(want []*record) error { return m.sameEvents(rd, items, want) })
	if err == nil && rd.restricted && len(items) > 0 { // an empty result is never fetched
		m.locked(func() { err = m.onRecord(rd, run.ID) })
	}
	return err
}
