package main

import (
	"context"
	"log"

	"github.com/auditapi/auditapi/client"
)

var read client.CompletenessRead[int]

func main() {
	if _, err := read.Snapshot(context.Background()); err != nil {
		log.Fatal(err)
	}
	if _, err := read.Each(context.Background(), nil); err != nil { // want `where main ends on line \d+, which exits with 0`
		log.Print(err)
	}
}
