package pack

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// pairs are the commonest neighbours in JSON and in English, followed by every two digits. They take the
// bytes that ASCII text does not use, in order.
var pairs = func() []string {
	pairs := strings.Fields(`{" ": ," ", "} }, th he in er an re on at en nd ti es or te ed is it al ar st to nt ng
		se ou le ve co me de ri ro ic ne ra ce li ch ma ur ta id am ge`)
	for n := range 100 {
		pairs = append(pairs, fmt.Sprintf("%02d", n))
	}
	return pairs
}()

type meaning struct {
	text   [2]byte
	length uint8
}

// codes gives the byte for two ASCII bytes, or 0, and meanings the text of each byte.
var codes, meanings = func() (codes *[utf8.RuneSelf][utf8.RuneSelf]byte, meanings [256]meaning) {
	codes = new([utf8.RuneSelf][utf8.RuneSelf]byte)
	for c := range meanings {
		meanings[c] = meaning{[2]byte{byte(c)}, 1}
	}
	code := byte(firstPair)
	for _, pair := range pairs {
		codes[pair[0]][pair[1]], meanings[code] = code, meaning{[2]byte([]byte(pair)), 2}
		if code++; code == ' ' {
			code = utf8.RuneSelf
		}
	}
	return codes, meanings
}()

func appendPairs(dst, ascii []byte) []byte {
	for i := 0; i < len(ascii); i++ {
		c := ascii[i]
		if i+1 < len(ascii) {
			if code := codes[c&0x7f][ascii[i+1]&0x7f]; code != 0 {
				c = code
				i++
			}
		}
		dst = append(dst, c)
	}
	return dst
}
