package format1

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/auditapi/auditapi/internal/event"
)

// A row holds each text, which is an escaped string or compact JSON, in a packed form. These are the first bytes of
// the forms. One that starts with none of them is ASCII, in which a byte may stand for two.
const (
	verbatim  = 0
	uuidForm  = 1
	hexForm   = 2
	sixBits   = 3 // plus the length of the text modulo 4
	firstPair = 7
)

// expansions gives the text of each byte of that last form. The pairs take the bytes that ASCII text does not use.
var expansions = func() (expansions [256]string) {
	pairs := strings.Fields(`{" ": ," ", "} }, th he in er an re on at en nd ti es or te ed is it al ar st to nt ng
		se ou le ve co me de ri ro ic ne ra ce li ch ma ur ta id am ge`)
	for n := range 100 {
		pairs = append(pairs, fmt.Sprintf("%02d", n))
	}
	for c := range expansions {
		expansions[c] = string([]byte{byte(c)})
		if len(pairs) > 0 && (firstPair <= c && c < ' ' || c >= utf8.RuneSelf) {
			expansions[c], pairs = pairs[0], pairs[1:]
		}
	}
	return expansions
}()

// unpack returns a text, or nil for an absent one. It is a part of packed, or of the decoder's scratch space.
func (d *decoder) unpack(packed []byte) []byte {
	if len(packed) == 0 {
		return nil
	}
	start := len(d.scratch)
	switch form, rest := packed[0], packed[1:]; {
	case form == verbatim:
		return rest
	case form == uuidForm && len(rest) == 16:
		d.scratch = event.AppendUUID(d.scratch, rest)
	case form == hexForm:
		d.scratch = hex.AppendEncode(d.scratch, rest)
	case form >= sixBits && form < firstPair:
		whole := max(len(rest)-int(form-sixBits), 0)
		d.scratch = append(base64.RawURLEncoding.AppendEncode(d.scratch, rest[:whole]), rest[whole:]...)
	default:
		for _, c := range packed {
			d.scratch = append(d.scratch, expansions[c]...)
		}
	}
	return slices.Clip(d.scratch[start:])
}
