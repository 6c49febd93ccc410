//go:build unix

package torture

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/auditapi/auditapi/client"
)

// The activity groups. The ordinary one comes under the tenant's policy.
const brief, ordinary, kept = "brief", "ordinary", "kept"

var keeps = map[string]time.Duration{brief: 2 * time.Second, ordinary: 8 * time.Second}

// heldEntity is under a legal hold for the whole round.
const heldEntity = "e-0"

func (u *user) setRetention() error {
	for _, call := range [][2]string{
		{"/v1/holds", `{"scope":{"entity_id":"` + heldEntity + `"},"reason":"a lawsuit"}`},
		{"/v1/holds", holdOn(0)},
		{"/v1/retention:set", `{"activity_group":"` + kept + `","keep":"forever"}`},
		{"/v1/retention:set", `{"activity_group":"` + brief + `","keep":"` + keeps[brief].String() + `"}`},
		{"/v1/retention:set", `{"keep":"` + keeps[ordinary].String() + `"}`},
	} {
		if err := u.call(http.MethodPost, call[0], call[1], nil); err != nil {
			return err
		}
	}
	return nil
}

func holdOn(era int) string {
	return fmt.Sprintf(`{"scope":{"metadata.era":"%d"},"reason":"%[1]d"}`, era)
}

// turnEra begins a new era, and releases the holds of those that no writer is in. The servers purge by
// themselves, and sometimes it asks one to as well.
func (u *user) turnEra() error {
	u.rest(2 * time.Second)
	m := u.model
	if err := u.call(http.MethodPost, "/v1/holds", holdOn(m.era+1), nil); err != nil {
		return err
	}
	over := m.released
	m.locked(func() {
		for m.era++; over < m.era && m.writing[over] == 0; {
			over++
		}
	})
	if err := m.catchUp(u.ctx); err != nil {
		return err
	}
	m.locked(func() { m.released = over })

	var active struct{ Items []struct{ ID, Reason string } } // a lost answer may have left two for an era
	err := u.call(http.MethodGet, "/v1/holds?state=active&limit=200", "", &active)
	for _, hold := range active.Items {
		if era, notEra := strconv.Atoi(hold.Reason); err == nil && notEra == nil && era < over {
			err = u.call(http.MethodDelete, "/v1/holds/"+hold.ID, "", nil)
		}
	}
	if err != nil {
		return err
	}
	if m.locked(func() { m.free = over }); u.oneIn(2) {
		return nil
	}
	return u.call(http.MethodPost, "/v1/retention:run", "{}", nil)
}

// purgeAll fails if anything that a fault has left behind still keeps purges waiting.
func (u *user) purgeAll() error {
	var result struct{ Finished bool }
	for began := time.Now(); time.Since(began) < patience/2; time.Sleep(200 * time.Millisecond) {
		if err := u.call(http.MethodPost, "/v1/retention:run", "{}", &result); err != nil || result.Finished {
			return err
		}
	}
	return errors.New("no purge finishes, though the faults have ended")
}

// erase erases an actor. From then on, no read may give the restricted values that no hold had.
func (u *user) erase() error {
	u.rest(3 * time.Second)
	m, actor := u.model, name("u", u.IntN(actors))
	var doomed []*record
	m.locked(func() {
		m.asked[actor] = true
		for _, r := range m.log {
			if r.Actor.ID == actor && r.era < m.free && !m.held(r) && r.erasedBy.IsZero() {
				doomed = append(doomed, r)
			}
		}
	})
	if _, err := u.EraseActor(u.ctx, actor); err != nil {
		return fmt.Errorf("erase %s: %w", actor, err)
	}
	u.seen.add("erasures", 1)
	m.locked(func() {
		for _, r := range doomed {
			r.erasedBy = time.Now()
		}
	})
	return u.walkEvents(u.begin(client.Scope{ActorID: []string{actor}, RetainedOnly: true}, pick(u, sorts...), true))
}

// call makes a request that package client does not have, until a server has answered it.
func (u *user) call(method, path, body string, answer any) error {
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		status, text, err := u.try(method, path, body)
		switch {
		case err == nil && status < http.StatusMultipleChoices && answer != nil:
			return json.Unmarshal(text, answer)
		case err == nil && status < http.StatusMultipleChoices:
			return nil
		case err == nil && status != http.StatusServiceUnavailable && status != http.StatusTooManyRequests,
			u.ctx.Err() != nil, time.Since(began) > patience:
			return errors.Join(fmt.Errorf("%s %s: %d %s", method, path, status, text), err)
		}
	}
}

func (u *user) try(method, path, body string) (status int, text []byte, err error) {
	req, err := http.NewRequestWithContext(u.ctx, method, u.URL()+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + u.key}, "Content-Type": {"application/json"}}
	res, err := u.RoundTrip(req)
	if err != nil {
		return 0, nil, err
	}
	defer res.Body.Close()
	text, err = io.ReadAll(res.Body)
	return res.StatusCode, text, err
}
