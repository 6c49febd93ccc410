// Reporting files a monthly report of failures, and files none unless it has
// read every one of them.
//
// Usage:
//
//	AUDITAPI_URL=http://127.0.0.1:8080 AUDITAPI_KEY=... reporting [-dir DIR] [-month 2026-03] [-every 1h]
//
// It writes DIR/failures-2026-03.json, by default for last month in UTC, and
// leaves a report that is already there alone. With -every it stays up, and so
// files each month's report once that month has ended.
//
// It may be killed at any moment. Its tally and its position in the read are
// saved in one file, so the next run goes on with the same snapshot and counts
// no event twice.
//
//completeness:required
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/auditapi/auditapi/client"
)

const monthLayout = "2006-01"

func main() {
	dir := flag.String("dir", ".", "the folder for reports and for work in progress")
	month := flag.String("month", "", "the month to report, as in 2026-03 (default last month)")
	every := flag.Duration("every", 0, "stay up, and see this often whether a report is due")
	flag.Parse()
	if flag.NArg() > 0 || *every < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*dir, *month, *every); err != nil {
		log.Fatal(err)
	}
}

func run(dir, monthFlag string, every time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	c, err := client.New(os.Getenv("AUDITAPI_URL"), os.Getenv("AUDITAPI_KEY"))
	if err != nil {
		return fmt.Errorf("AUDITAPI_URL and AUDITAPI_KEY: %w", err)
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for {
		month, err := chooseMonth(monthFlag, time.Now())
		if err != nil {
			return err
		}
		if err = (job{c, dir, month}).file(ctx); every == 0 {
			return err
		} else if err != nil {
			log.Print(err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(every):
		}
	}
}

// chooseMonth returns the start of the named month or, with no name, of the
// last one that has ended.
func chooseMonth(name string, now time.Time) (time.Time, error) {
	year, month, _ := now.UTC().Date()
	last := time.Date(year, month-1, 1, 0, 0, 0, 0, time.UTC)
	if name == "" {
		return last, nil
	}
	start, err := time.Parse(monthLayout, name)
	if err != nil {
		return time.Time{}, errors.New("-month must be a year and a month, as in 2026-03")
	}
	if start.After(last) {
		return time.Time{}, fmt.Errorf("%s has not ended, so a report of it would not be whole", name)
	}
	return start, nil
}
