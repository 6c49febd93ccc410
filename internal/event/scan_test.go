package event

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const everyKindOfToken = `{"timestamp":"2026-03-04T09:15:02Z", "activity_type":"plain and long enough","activity_sequence":-12,` +
	`"entity":{"id":"é\n","before_value":[1,{"a":null}]},"actor":null,"metadata":{"k":"v","\u006c":null}}`

// checkSyntax holds the parser to the decoder's verdict on whether a body is JSON.
func checkSyntax(t *testing.T, body []byte) {
	t.Helper()
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	dec := jsontext.NewDecoder(bytes.NewReader(body), freeJSON)
	inArray, values := dec.PeekKind() == '[', -1
	var verdict error
	for ; verdict == nil; values++ {
		verdict = dec.SkipValue()
	}
	isJSON := errors.Is(verdict, io.EOF) && (!inArray || values == 1)
	_, err := ParseBatch(body)
	if refused := err != nil && strings.Contains(err.Error(), ", column "); refused == isJSON {
		t.Fatalf("%q: the decoder says %v, and the parser %v", body, verdict, err)
	}
}

func TestTheScannerAgreesWithTheDecoderAfterAnyChangeOfOneByte(t *testing.T) {
	for _, body := range []string{everyKindOfToken + "\n" + everyKindOfToken, "[" + everyKindOfToken + "," + everyKindOfToken + "]"} {
		if events, err := ParseBatch([]byte(body)); len(events) != 2 {
			t.Fatal(err)
		}
		for i := range len(body) {
			checkSyntax(t, []byte(body[:i]))
			checkSyntax(t, []byte(body[:i]+body[i+1:]))
			for _, c := range []byte("\x00\x1f \"\\,:{}[]0n\x7f\x80\xff") {
				checkSyntax(t, append(append([]byte(body[:i]), c), body[i:]...))
				checkSyntax(t, append(append([]byte(body[:i]), c), body[i+1:]...))
			}
		}
	}
}

func FuzzTheScannerAgreesWithTheDecoder(f *testing.F) {
	f.Add([]byte(everyKindOfToken + everyKindOfToken))
	f.Add([]byte(`[{"metadata":{}},1,"x"] `))
	f.Fuzz(checkSyntax)
}
