package server

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnAnswerIsHeldForSixteenStallTimeoutsAtMost(t *testing.T) {
	for perSecond, kept := range map[int64]bool{300 << 10: false, 1 << 20: true} {
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			go func() {
				for err := error(nil); err == nil; time.Sleep(time.Second) {
					_, err = io.CopyN(io.Discard, theirs, perSecond)
				}
			}()
			c := &conn{Conn: ours, listener: newListener(nil, Settings{StallTimeout: time.Second + time.Millisecond})}
			if _, err := c.Write(make([]byte, 16<<20)); kept != (err == nil) {
				t.Errorf("at %d KiB a second: %v", perSecond>>10, err)
			}
			_ = ours.Close()
			time.Sleep(time.Minute)
		})
	}
}
