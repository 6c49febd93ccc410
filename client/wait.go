package client

import (
	"context"
	"time"
)

// poll calls done until that says so or fails. The pauses grow with the wait, so they add little to a job of any length.
func poll(ctx context.Context, done func() (bool, error)) error {
	for began := time.Now(); ; {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if err := sleep(ctx, min(20*time.Millisecond+time.Since(began)/50, 2*time.Second)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
