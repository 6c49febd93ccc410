package changes

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/source"
	"github.com/auditapi/auditapi/internal/source/feed"
)

// The prefixes of the logical messages that are read.
const (
	actorPrefix = "auditapi.actor"
	gapPrefix   = "auditapi.gap"
)

// maxActor leaves room in an event for its row.
const maxActor = 16 << 10

// A decoder turns pgoutput's messages into events.
type decoder struct {
	feed      *feed.Feed
	catalog   *pgx.Conn
	system    pglogrepl.IdentifySystemResult
	slot      string
	relations map[uint32]*relation
	domains   map[uint32]spelling // of those over a built-in type
	txn       *transaction        // nil between two
}

type transaction struct {
	shared  feed.Event // what all of its events have, with the id before its first
	actor   feed.Event // shared, and the actor that was last named
	changes uint64
}

func (d *decoder) decode(ctx context.Context, message pglogrepl.Message) (err error) {
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		d.begin(m)
	case *pglogrepl.TypeMessage: // It precedes a table that has the type, and names a domain's base type.
		if base, ok := builtinTypes.TypeForName(m.Name); ok && m.Namespace == "" {
			d.domains[m.DataType] = spellingOf(base.OID)
		}
	case *pglogrepl.RelationMessage:
		d.relations[m.RelationID], err = describe(ctx, d.catalog, m, d.domains)
		return classify(err)
	case *pglogrepl.InsertMessage:
		return d.write("insert", m.RelationID, change{after: m.Tuple})
	case *pglogrepl.UpdateMessage:
		return d.write("update", m.RelationID, change{m.OldTuple, m.NewTuple, m.OldTupleType == pglogrepl.UpdateMessageTupleTypeOld})
	case *pglogrepl.DeleteMessage:
		return d.write("delete", m.RelationID, change{m.OldTuple, nil, m.OldTupleType == pglogrepl.DeleteMessageTupleTypeOld})
	case *pglogrepl.TruncateMessage:
		for _, id := range m.RelationIDs {
			if err := d.write("truncate", id, change{}); err != nil {
				return err
			}
		}
	case *pglogrepl.LogicalDecodingMessage:
		return d.note(m)
	}
	return nil
}

// begin hashes the commit's time too, as a database that is restored from a backup uses positions and xids again.
func (d *decoder) begin(m *pglogrepl.BeginMessage) {
	sum := sha256.Sum256(fmt.Appendln(nil, d.system.SystemID, d.slot, m.FinalLSN, m.Xid, m.CommitTime.UnixMicro()))
	sum[2] &^= 0x20 // Counting up from the id must not carry into its variant.
	var e feed.Event
	e.ID, e.Timestamp = event.MakeID(m.CommitTime, [10]byte(sum[:])), event.MicrosOf(m.CommitTime)
	e.Set(event.ActivityGroup, d.system.DBName)
	e.Set(event.Outcome, "success")
	e.Set(event.ParentFlowType, "transaction")
	e.Set(event.ParentCorrelationID, fmt.Sprintf("%d@%s", m.Xid, m.FinalLSN))
	d.txn = &transaction{shared: e, actor: e}
}

// write stores a change. The ids of a transaction rise, so that its events, which have one time, sort in order.
func (d *decoder) write(activity string, table uint32, c change) error {
	r := d.relations[table]
	if r == nil || d.txn == nil {
		return errors.New("the source has sent a change without its table or its transaction")
	}
	d.txn.changes++
	e := d.txn.actor
	binary.BigEndian.PutUint64(e.ID[8:], binary.BigEndian.Uint64(e.ID[8:])+d.txn.changes<<16) // Put uses the last 16 bits.
	e.Values[event.ActivitySequence] = strconv.AppendUint(nil, d.txn.changes, 10)
	e.Set(event.ActivityType, activity)
	r.fill(&e, c)
	return d.feed.Put(e)
}

func (d *decoder) note(m *pglogrepl.LogicalDecodingMessage) error {
	name := fmt.Sprint(d.system.SystemID, " ", d.slot, " ", m.LSN, " ", string(m.Content))
	switch {
	case m.Prefix == gapPrefix && m.Transactional && string(m.Content) == d.slot:
		e := feed.Notice("changes_missed", name, d.txn.shared.Timestamp.Time())
		return d.putOfSlot(e)
	case m.Prefix != actorPrefix:
		return nil
	}
	err := errors.New("the message is not transactional, so it belongs to no change: pass true to pg_logical_emit_message")
	if m.Transactional {
		if err = d.txn.name(m.Content); err == nil {
			return nil
		}
	}
	d.feed.Rejected("the message at "+m.LSN.String(), err)
	e := feed.Rejection(name, map[string]any{"prefix": m.Prefix, "content": feed.Bytes(m.Content)}, err)
	if m.Transactional {
		e.Values[event.ParentCorrelationID] = d.txn.shared.Values[event.ParentCorrelationID]
	}
	return d.putOfSlot(e)
}

// putOfSlot stores a notice with the slot as its entity, by which an erasure can find it.
func (d *decoder) putOfSlot(e feed.Event) error {
	e.Set(event.EntityType, "replication_slot")
	e.Set(event.EntityID, d.system.DBName+"/"+d.slot)
	return d.feed.Put(e)
}

// name sets the actor of the changes that follow: an id, an event's actor in JSON, or none if content is empty or at fault.
func (t *transaction) name(content []byte) error {
	t.actor = t.shared
	if content = bytes.TrimSpace(content); len(content) == 0 {
		return nil
	} else if content[0] != '{' {
		content = append(feed.Bytes(content).AppendJSON([]byte(`{"id":`)), '}')
	}
	if len(content) > maxActor || !jsontext.Value(content).IsValid() {
		return fmt.Errorf("the actor is not valid JSON of up to %d KiB", maxActor>>10)
	}
	mapper, _ := source.NewMapper(source.Options{})
	mapped, err := mapper.MapAt(fmt.Appendf(nil, `{"activity_type":"actor","actor":%s}`, content), source.Place{Name: "actor", Time: time.Unix(0, 0)})
	if err != nil {
		return err
	}
	parsed, err := event.ParseBatch(mapped.JSON)
	if err != nil {
		return err
	}
	for f := range actorFields.Fields() {
		t.actor.Values[f] = parsed[0].Values[f]
	}
	if parsed[0].Values[event.Raw] != nil { // The fields do not say all that it said.
		t.actor.Values[event.Raw] = fmt.Appendf(nil, `{"actor":%s}`, content)
		return (*jsontext.Value)(&t.actor.Values[event.Raw]).Compact()
	}
	return nil
}

var actorFields = event.Where(func(f event.Field) bool { return f.Group() == event.ActorID.Group() })
