package main

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

type options struct {
	eventsPath  string
	count, days int
	seed        uint64

	binary, postgresURL, postgrestURL, clickhouseURL string
	baseline, victoriaLogs, keepDir                  string
	dataset                                          string
	names, reload                                    []string // of contenders

	only, skip               *regexp.Regexp
	duration, ingestDuration time.Duration
	warmUp, steady           time.Duration
	longestFlow              time.Duration
	targetsOnly              bool
	ingestCount, walkCount   int

	savePath, smallerPath string
}

var allNames = []string{nameOurs, nameBaseline, namePostgREST, nameClickHouse, nameVictoriaLogs, nameSQL}

func parseOptions(args []string) (options, error) {
	o := options{only: regexp.MustCompile("")}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.StringVar(&o.eventsPath, "events", "", "NDJSON `file` of events, each with an id (default: generated)")
	flags.IntVar(&o.count, "n", 100_000, "events to generate")
	flags.IntVar(&o.days, "days", 30, "days that generated events span")
	flags.Uint64Var(&o.seed, "seed", 1, "seed of the generated events and of the queries")
	flags.StringVar(&o.binary, "binary", "", "`path` of auditapi (default: built from this module)")
	flags.StringVar(&o.baseline, "baseline", "", "`path` of another auditapi to measure, such as an earlier release")
	flags.StringVar(&o.postgresURL, "postgres", "", "superuser's `URL` of a PostgreSQL in which to keep the data (default: a private one, removed at the end)")
	flags.StringVar(&o.postgrestURL, "postgrest", "", "`URL` under which a PostgREST-style server offers the tables of the database DATASET_plain")
	flags.StringVar(&o.clickhouseURL, "clickhouse", "", "`URL` to which to POST ClickHouse statements")
	flags.StringVar(&o.victoriaLogs, "victorialogs", "", "`path` of VictoriaLogs' binary")
	flags.StringVar(&o.keepDir, "keep", "", "`folder` in which to keep VictoriaLogs' data (default: one that is removed at the end)")
	flags.StringVar(&o.dataset, "dataset", "bench", "`name` of the kept data: the benchmark owns and may drop the databases NAME_plain, NAME_auditapi and\nNAME_baseline, the folder NAME_victorialogs, each of those with _scratch, and the tables events and events_empty of NAME in ClickHouse")
	flags.Func("contenders", "comma-separated `names` among "+strings.Join(allNames, ", ")+" (default: all that are at hand)", nameList(&o.names))
	flags.Func("reload", "comma-separated `names` of contenders to load again though they hold these events", nameList(&o.reload))
	flags.BoolVar(&o.targetsOnly, "targets", false, "measure only the operations that have a target, each beside only the peers that its target names")
	flags.Func("run", "run only the operations that match this `regexp`", pattern(&o.only))
	flags.Func("skip", "leave out the operations that match this `regexp`", pattern(&o.skip))
	flags.DurationVar(&o.duration, "time", 500*time.Millisecond, "time for each measurement of a read")
	flags.DurationVar(&o.warmUp, "warm-up", 0, "more time for which each contender is warmed up before eight clients are timed")
	flags.DurationVar(&o.steady, "steady", 3*time.Second, "time for which the size of auditapi's database must stay the same")
	flags.DurationVar(&o.longestFlow, "longest-flow", 0, "time that no flow outlasts, which spares a peer from reading all events to see flows whole")
	flags.DurationVar(&o.ingestDuration, "ingest-time", 5*time.Second, "most time for each measurement of ingest, but for import and the other sources")
	flags.IntVar(&o.ingestCount, "ingest", 200_000, "most events for each measurement of ingest; a quarter of this one at a time;\nalso the size of the scratch log of an archive or an erasure")
	flags.IntVar(&o.walkCount, "walk", 1_000_000, "about how many events a walk, a report or an export covers")
	flags.StringVar(&o.savePath, "save", "", "also write the figures to this JSON `file`")
	flags.StringVar(&o.smallerPath, "smaller", "", "JSON `file` saved by a run on fewer events, against which to judge the growth of lookups")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case !regexp.MustCompile(`^[a-z][a-z0-9_]{0,40}$`).MatchString(o.dataset):
		return o, errors.New("-dataset takes a lower-case letter, then up to 40 of those, digits and underscores")
	case min(o.count, o.ingestCount, o.walkCount) < 1000:
		return o, errors.New("-n, -ingest and -walk must be at least 1000")
	case o.days <= 0 || o.duration <= 0 || o.ingestDuration <= 0:
		return o, errors.New("-days, -time and -ingest-time must be positive")
	case o.postgrestURL != "" && o.postgresURL == "":
		return o, errors.New("-postgrest needs -postgres, the server that it reads")
	}
	err := o.chooseContenders()
	return o, err
}

func (o *options) chooseContenders() error {
	lacking := map[string]bool{
		nameBaseline: o.baseline == "", namePostgREST: o.postgrestURL == "", nameClickHouse: o.clickhouseURL == "", nameVictoriaLogs: o.victoriaLogs == "",
	}
	for _, name := range o.names {
		if lacking[name] {
			return fmt.Errorf("the contender %s needs -%[1]s", name)
		}
	}
	o.names = slices.DeleteFunc(slices.Clone(allNames), func(name string) bool {
		unneeded := o.targetsOnly && name == nameSQL // No target names it.
		return lacking[name] || unneeded || o.names != nil && !slices.Contains(o.names, name)
	})
	for _, name := range o.reload {
		if !slices.Contains(o.names, name) {
			return fmt.Errorf("-reload names %s, which is not taking part", name)
		}
	}
	return nil
}

func nameList(into *[]string) func(string) error {
	return func(list string) error {
		*into = strings.Split(list, ",")
		for _, name := range *into {
			if !slices.Contains(allNames, name) {
				return fmt.Errorf("%q is not among %s", name, strings.Join(allNames, ", "))
			}
		}
		return nil
	}
}

func pattern(into **regexp.Regexp) func(string) error {
	return func(text string) (err error) {
		*into, err = regexp.Compile(text)
		return err
	}
}
