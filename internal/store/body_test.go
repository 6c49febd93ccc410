package store

import (
	"bytes"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
)

func FuzzBodyRoundTrip(f *testing.F) {
	for _, context := range []string{`1`, `{"a":1,"b":{"a":"x"}}`, `{"":{"":""}}`, `["\":\":","a\"b\":"]`, `":":`, `{"é":"\u0000"}`} {
		f.Add([]byte(context))
	}
	f.Fuzz(func(t *testing.T, context []byte) {
		enc, dec := encoder{dict: newDictionary()}, decoder{}
		want, got := event.Event{Timestamp: -1, ReceivedAt: 5 * millisecond}, event.Event{Timestamp: -1}
		want.Values[event.ActivityID] = []byte{}
		if len(context) > 0 && !bytes.ContainsFunc(context, func(r rune) bool { return r < ' ' }) {
			want.Values[event.Context] = context
		}
		body := enc.appendBody(nil, &want)
		dec.dict = enc.dict
		all := event.Projection{Fields: event.All}
		if !dec.readBody(&got, body) || !bytes.Equal(got.AppendJSON(nil, all), want.AppendJSON(nil, all)) {
			t.Errorf("%s came back as %s", want.AppendJSON(nil, all), got.AppendJSON(nil, all))
		}
		dec.readBody(&got, context) // A damaged row must not panic.
	})
}
