package client

import (
	"bytes"
)

// keysSeen records which of the three keys of every event have been read.
type keysSeen struct{ id, timestamp, seq bool }

// key reads the member called name if it is a key, and otherwise skips it, as
// a field that is newer than this package must be.
func (d *decoder) key(name []byte, into *SortKey, seen *keysSeen) {
	switch string(name) {
	case "id":
		d.uuid(&into.ID)
		seen.id = true
	case "timestamp":
		d.time(&into.Timestamp)
		seen.timestamp = true
	case "seq":
		if seq := d.integer(); seq != nil {
			into.Seq, seen.seq = *seq, true
		}
	default:
		d.value()
	}
}

func (d *decoder) requireKeys(seen keysSeen) {
	if seen != (keysSeen{true, true, true}) {
		d.fail("lacks an id, a timestamp or a seq")
	}
}

func (d *decoder) rawEvent(e *RawEvent) {
	var key SortKey
	var seen keysSeen
	start := d.dec.InputOffset()
	for name := range d.members() {
		d.key(name, &key, &seen)
	}
	if d.requireKeys(seen); d.err != nil {
		return
	}
	text := d.data[start:d.dec.InputOffset()]
	text = bytes.Clone(text[bytes.IndexByte(text, '{'):])
	for _, lineBreak := range []byte("\r\n") {
		// In valid JSON a line break can only be space between tokens.
		if bytes.IndexByte(text, lineBreak) >= 0 {
			text = bytes.ReplaceAll(text, []byte{lineBreak}, nil)
		}
	}
	*e = RawEvent{key.ID, key.Timestamp, key.Seq, text}
}

func (d *decoder) event(e *Event) {
	var key SortKey
	var seen keysSeen
	d.text, d.strings, d.pairs = d.text[:0], d.strings[:0], d.pairs[:0]
	for name := range d.members() {
		switch string(name) {
		case "activity_id":
			d.string(&e.ActivityID)
		case "activity_type":
			d.string(&e.ActivityType)
		case "activity_group":
			d.string(&e.ActivityGroup)
		case "activity_status":
			d.string(&e.ActivityStatus)
		case "activity_sequence":
			e.ActivitySequence = d.integer()
		case "outcome":
			d.string(&e.Outcome)
		case "error_code":
			d.string(&e.ErrorCode)
		case "parent_flow":
			d.flow(&e.ParentFlow)
		case "target_flow":
			d.flow(&e.TargetFlow)
		case "entity":
			d.entity(&e.Entity)
		case "actor":
			d.actor(&e.Actor)
		case "context":
			e.Context = bytes.Clone(d.value())
		case "metadata":
			d.metadata(&e.Metadata)
		case "raw":
			e.Raw = bytes.Clone(d.value())
		case "received_at":
			d.time(&e.ReceivedAt)
		case "writer":
			d.writer(&e.Writer)
		case "erased":
			e.Erased = array(d, 0, func(d *decoder, path *string) { *path = string(d.unquoted()) })
		default:
			d.key(name, &key, &seen)
		}
	}
	d.requireKeys(seen)
	e.ID, e.Timestamp, e.Seq = key.ID, key.Timestamp, key.Seq

	text := string(d.text)
	for _, s := range d.strings {
		*s.into = text[s.start:s.end]
	}
	for i := 0; i < len(d.pairs); i += 2 {
		name, value := d.pairs[i], d.pairs[i+1]
		e.Metadata[text[name.start:name.end]] = text[value.start:value.end]
	}
}

func (d *decoder) flow(f *Flow) {
	for name := range d.members() {
		switch string(name) {
		case "type":
			d.string(&f.Type)
		case "group":
			d.string(&f.Group)
		case "correlation_id":
			d.string(&f.CorrelationID)
		default:
			d.value()
		}
	}
}

func (d *decoder) entity(e *Entity) {
	for name := range d.members() {
		switch string(name) {
		case "type":
			d.string(&e.Type)
		case "id":
			d.string(&e.ID)
		case "before_value":
			e.BeforeValue = bytes.Clone(d.value())
		case "after_value":
			e.AfterValue = bytes.Clone(d.value())
		default:
			d.value()
		}
	}
}

func (d *decoder) actor(a *Actor) {
	for name := range d.members() {
		switch string(name) {
		case "id":
			d.string(&a.ID)
		case "id_type":
			d.string(&a.IDType)
		case "actor_type":
			d.string(&a.ActorType)
		case "role":
			d.string(&a.Role)
		case "name":
			d.string(&a.Name)
		case "context":
			a.Context = bytes.Clone(d.value())
		default:
			d.value()
		}
	}
}

func (d *decoder) writer(w *WrittenBy) {
	for name := range d.members() {
		switch string(name) {
		case "key_id":
			d.string(&w.KeyID)
		case "site":
			d.string(&w.Site)
		default:
			d.value()
		}
	}
}

// metadata makes the map, which event fills once it has the text.
func (d *decoder) metadata(into *map[string]string) {
	if d.enter('{') {
		for d.more('}') {
			d.pairs = append(d.pairs, d.gather(), d.gather())
		}
		*into = make(map[string]string, len(d.pairs)/2)
	}
	if d.err != nil {
		d.pairs = nil
	}
}

// string reads a string, which event assigns once it has the text.
func (d *decoder) string(into *string) {
	d.strings = append(d.strings, gathered{d.gather(), into})
}

func (d *decoder) gather() span {
	start := len(d.text)
	d.text = append(d.text, d.unquoted()...)
	return span{start, len(d.text)}
}
