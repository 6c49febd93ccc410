package main

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// victoriaLogs is VictoriaLogs, run from its binary, since it can drop events only by dropping their folder.
type victoriaLogs struct {
	binary, dir string
	serving     *process // nil until start
	wire        *wire
}

func (*victoriaLogs) name() string   { return nameVictoriaLogs }
func (*victoriaLogs) batchSize() int { return 5000 }

// warm has nothing to do: the files are small enough for each measurement's warm-up to read.
func (*victoriaLogs) warm(context.Context) error { return nil }

func (v *victoriaLogs) dataPath() string  { return filepath.Join(v.dir, "data") }
func (v *victoriaLogs) labelPath() string { return filepath.Join(v.dir, "label") }

func (v *victoriaLogs) start(ctx context.Context) error {
	addr, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), v.binary, "-httpListenAddr", addr, "-storageDataPath", v.dataPath(),
		"-retentionPeriod=100y", "-futureRetention=100y", "-insert.maxLineSizeBytes=2MiB", "-search.maxQueryDuration=5m", "-loggerLevel=ERROR")
	cmd.Stderr = os.Stderr
	if v.serving, err = launch(cmd); err != nil {
		return err
	}
	if v.wire, err = newWire("http://" + addr); err != nil {
		return err
	}
	return v.serving.await(ctx, v.wire, "/health")
}

func (v *victoriaLogs) stop() error {
	serving := v.serving
	if v.serving = nil; serving == nil {
		return nil
	}
	v.wire.close()
	return serving.stop()
}

func (v *victoriaLogs) remove() error { return errors.Join(v.stop(), os.RemoveAll(v.dir)) }

func (v *victoriaLogs) reset(ctx context.Context) error {
	if err := v.remove(); err != nil {
		return err
	}
	return v.start(ctx)
}

func (v *victoriaLogs) empty(ctx context.Context) (contender, func(), error) {
	other := &victoriaLogs{binary: v.binary, dir: v.dir + scratchSuffix}
	return other, func() { warn(other.remove()) }, other.reset(ctx)
}

func (v *victoriaLogs) label(context.Context) (string, error) {
	label, err := os.ReadFile(v.labelPath())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(label), err
}

// settle makes the events visible to reads. It waits neither for the disk nor for merges.
func (v *victoriaLogs) settle(ctx context.Context) error {
	_, err := v.wire.get(ctx, "/internal/force_flush")
	return err
}

func (v *victoriaLogs) seal(ctx context.Context, label string) error {
	_, err := v.wire.get(ctx, "/internal/force_merge")
	for metrics := []byte(nil); err == nil && !bytes.Contains(metrics, []byte("\nvl_active_force_merges 0\n")); {
		time.Sleep(time.Second) // as long as it keeps its metrics
		metrics, err = v.wire.get(ctx, "/metrics")
	}
	if err != nil {
		return err
	}
	return os.WriteFile(v.labelPath(), []byte(label), 0o600)
}

func (v *victoriaLogs) size(context.Context) (size int64, err error) {
	err = filepath.WalkDir(v.dataPath(), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}

func (v *victoriaLogs) read(q query) (call, error) {
	text, err := logsQL(q)
	if err != nil {
		return nil, err
	}
	params, parse := url.Values{"query": {text}}, decodeLines
	if q.isBarePage() { // With this in place of a sort, it narrows the range until that has only the latest events.
		params.Set("limit", strconv.Itoa(q.Limit))
		parse = func(header http.Header, body []byte) (answer, error) {
			got, err := decodeLines(header, body)
			slices.Reverse(got.Items)
			return got, err
		}
	}
	return v.wire.prepare("/select/logsql/query?"+params.Encode(), nil, nil, parse)
}

func (v *victoriaLogs) write(events [][]byte) (call, error) {
	header := http.Header{"Content-Type": {"application/stream+json"}}
	return v.wire.prepare("/insert/jsonline?_time_field=timestamp&_msg_field=activity_type", header, bytes.Join(events, []byte("\n")), nil)
}
