package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/internal/completeness"
	"github.com/auditapi/auditapi/internal/manifest"
)

type exportBody struct {
	extractBody
	Cursor  string   `json:"cursor,omitzero"`
	Indexes [][]byte `json:"indexes,omitzero"`
}

// Export writes an extract to w as the server makes it, and returns its manifest. It needs only the permissions
// of a read, and the server stores nothing. What w has got is provisional until Export returns nil. progress,
// unless it is nil, is told after each piece how many rows are done.
func (c *Client) Export(ctx context.Context, e Extract, w io.Writer, progress func(done, total int64)) (Manifest, error) {
	first, err := e.body()
	if err != nil {
		return Manifest{}, err
	}
	var indexes [][]byte
	var step manifest.Step
	digest, done := manifest.NewDigest(), int64(-1)
	for next := (exportBody{extractBody: first}); ; {
		if step, err = c.exportStep(ctx, next, step.Data); err != nil {
			return Manifest{}, err
		}
		if _, err := io.MultiWriter(w, digest).Write(step.Data); err != nil {
			return Manifest{}, err
		}
		if step.Manifest != nil {
			return accept(step.Manifest, digest)
		}
		if step.Cursor == "" || step.RowsDone <= done {
			return Manifest{}, completeness.Incomplete("the export stopped at %d of %d rows", step.RowsDone, step.RowsTotal)
		}
		if done = step.RowsDone; progress != nil {
			progress(done, step.RowsTotal)
		}
		if step.Index != nil {
			indexes = append(indexes, step.Index)
		}
		if next = (exportBody{Cursor: step.Cursor}); done == step.RowsTotal {
			next.Indexes = indexes
		}
	}
}

// exportStep asks for one piece, for which it may use buf.
func (c *Client) exportStep(ctx context.Context, body exportBody, buf []byte) (step manifest.Step, err error) {
	r := request{path: "/v1/exports", decode: func(answer []byte) error {
		line, data, _ := bytes.Cut(answer, []byte("\n"))
		step = manifest.Step{Data: append(buf[:0], data...)}
		err := json.Unmarshal(line, &step)
		if err == nil && len(data) < step.Bytes {
			return io.ErrUnexpectedEOF
		}
		return err
	}}
	if r.body, err = json.Marshal(body); err != nil {
		return step, invalid("%w", err)
	}
	err = c.do(ctx, r)
	return step, err
}

// accept returns the manifest that came from the server with a file, if it describes the file's digest.
func accept(signed jsontext.Value, digest *manifest.Digest) (Manifest, error) {
	var m manifest.Manifest
	if err := errors.Join(json.Unmarshal(signed, &m), signed.Indent(jsontext.WithIndent("  "))); err != nil {
		return Manifest{}, fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	return checked(m, append(signed, '\n'), digest)
}
