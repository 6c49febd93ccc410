package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/note"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/proof"
)

// The insights that only auditapi has. Their answers are checked by their signatures and hashes.
const (
	checkpoint  = "checkpoint"  // of the log as of AsOf, which it has to sign and record as it does a new head
	inclusion   = "inclusion"   // of the one event in IDs, under the head
	consistency = "consistency" // of the head with the log as of AsOf
)

func evidenceReads() []read {
	return []read{
		{name: "evidence/checkpoint", query: func(d draw) query { return query{Insight: checkpoint, AsOf: d.midLog()} }},
		{name: "evidence/inclusion", query: func(d draw) query { return query{Insight: inclusion, IDs: batchGet(d).IDs[:1]} }},
		{name: "evidence/consistency", query: func(d draw) query { return query{Insight: consistency, AsOf: d.midLog()} }},
	}
}

func (a *auditapi) readEvidence(q query) (call, error) {
	var path string
	switch q.Insight {
	case checkpoint:
		path = fmt.Sprint("/v1/checkpoint?as_of=", q.AsOf)
	case inclusion:
		path = "/v1/events/" + q.IDs[0] + "/proof"
	case consistency:
		path = fmt.Sprint("/v1/checkpoint/consistency?old_size=", q.AsOf)
	}
	send, err := a.wire.prepare(path, a.header(""), nil, keepBody)
	return func(ctx context.Context, decode bool) (answer, error) {
		got, err := send(ctx, decode)
		if err == nil && decode {
			err = a.checkEvidence(ctx, q, got.Body)
		}
		return got, err
	}, err
}

func (a *auditapi) checkEvidence(ctx context.Context, q query, body []byte) error {
	publicKey, err := a.client.PublicKey(ctx)
	if err != nil {
		return err
	}
	switch q.Insight {
	case checkpoint:
		signed, err := client.OpenCheckpoint(string(body), publicKey)
		if err == nil && signed.Size() != q.AsOf {
			err = fmt.Errorf("a checkpoint of %d events as of %d", signed.Size(), q.AsOf)
		}
		return err
	case inclusion:
		proven, err := client.OpenProof(body, publicKey)
		if err == nil && proven.Event.ID.String() != q.IDs[0] {
			err = fmt.Errorf("a proof of event %v", proven.Event.ID)
		}
		return err
	}
	var growth proof.Consistency
	old, err := ask(ctx, a, query{Insight: checkpoint, AsOf: q.AsOf})
	key, keyErr := note.NewVerifier(publicKey)
	if err = errors.Join(err, keyErr, json.Unmarshal(body, &growth)); err != nil {
		return err
	}
	earlier, err := proof.OpenCheckpoint(old.Body, key)
	later, laterErr := proof.OpenCheckpoint([]byte(growth.Checkpoint), key)
	return errors.Join(err, laterErr, growth.Check(earlier, later))
}

// verify times `auditapi verify`, which has to find every event intact.
func (t turn) verify(ctx context.Context, a *auditapi) error {
	stored, err := countFrom(ctx, a, time.Time{})
	if err != nil {
		return err
	}
	return t.time(stored, func() (intact int64, err error) {
		verdict, err := runJSON[struct {
			Logs []struct {
				Log    string
				Events int64
			}
		}](ctx, a, "verify")
		for _, l := range verdict.Logs {
			if l.Log == "events" {
				intact += l.Events
			}
		}
		return intact, err
	})
}
