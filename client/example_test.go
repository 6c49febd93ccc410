package client_test

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/auditapi/auditapi/client"
)

func connect() *client.Client {
	c, err := client.New(os.Getenv("AUDITAPI_URL"), os.Getenv("AUDITAPI_KEY"))
	if err != nil {
		log.Fatal(err)
	}
	return c
}

// A function that must see every event says so in its type.
func Example() {
	report := func(failures client.Complete[client.Event]) {
		for _, e := range failures.Items() {
			fmt.Println(e.Timestamp, e.Entity.ID, e.ErrorCode)
		}
		fmt.Println("as of", failures.Receipt().AsOf)
	}

	read := connect().Events(client.Scope{FromText: "-30d", Outcome: []string{"failure"}}, client.WithFields("entity.id", "error_code"))
	failures, err := read.All(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	report(failures)
}

// A sweep saves its position after each batch, and goes on from there after a crash.
func ExampleCompletenessRead_Batches() {
	var saved client.Position
	text, err := os.ReadFile("position")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Fatal(err)
	}
	if err := saved.UnmarshalText(text); err != nil {
		log.Fatal(err)
	}

	read := connect().Events(client.Scope{FromText: "2026-03-01", ToText: "2026-04-01", Timezone: "Europe/Berlin"})
	receipt, err := read.Batches(context.Background(), saved, func(events []client.Event, next client.Position) error {
		fmt.Printf("%d more, %d of %d\n", len(events), next.Delivered(), next.Total())
		text, err := next.MarshalText()
		if err != nil {
			return err
		}
		if err := os.WriteFile("position.new", text, 0o600); err != nil {
			return err
		}
		return os.Rename("position.new", "position")
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("swept all", receipt.Count)
}

// Follow the log from now on.
func ExampleClient_Follow() {
	ctx, c := context.Background(), connect()
	now, err := c.Events(client.Scope{}).Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}
	scope := client.Scope{AfterSeq: now.AsOf, Fingerprint: now.Fingerprint}
	log.Fatal(c.Follow(ctx, scope, client.Position{}, func(events []client.Event, _ client.Position) error {
		for _, e := range events {
			fmt.Println(e.Seq, e.ActivityType)
		}
		return nil
	}))
}

func ExampleWriter() {
	w, err := connect().NewWriter(context.Background(), client.WriterOptions{})
	if err != nil {
		log.Fatal(err)
	}
	lines := bufio.NewScanner(os.Stdin)
	for n := int64(1); lines.Scan(); n++ {
		if w.Write(lines.Bytes(), client.Origin{File: "stdin", Line: n}) != nil {
			break // Close returns the same error
		}
	}
	totals, err := w.Close()
	if err := errors.Join(err, lines.Err()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(totals.Accepted, "stored,", totals.Duplicates, "already there")
}

// Another service says that it has four invoices, and then lists three.
func ExampleNewRead() {
	total := int64(4)
	pages := map[string]client.Page[string]{
		"":       {Items: []string{"inv-1", "inv-2"}, NextCursor: "second", TotalInScope: &total},
		"second": {Items: []string{"inv-4"}, TotalInScope: &total},
	}
	fetch := func(_ context.Context, cursor string) (client.Page[string], error) { return pages[cursor], nil }

	_, err := client.NewRead(fetch, cmp.Compare).All(context.Background())
	fmt.Println(err)
	// Output: incomplete read: the walk ended after 3 of 4 items
}
