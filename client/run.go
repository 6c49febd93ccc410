package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/manifest"
)

// RunStatus is how far a run has come.
type RunStatus string

// The statuses.
const (
	RunQueued    RunStatus = "queued"
	RunRunning   RunStatus = "running"
	RunSucceeded RunStatus = "succeeded"
	RunFailed    RunStatus = "failed"
	RunCanceled  RunStatus = "canceled"
)

// Run is an extract that the servers make as a job, and keep.
type Run struct {
	ID     uuid.UUID `json:"id"`
	Status RunStatus `json:"status"`
	Snapshot
	RowsDone  int64 `json:"rows_done"`
	RowsTotal int64 `json:"rows_total"`
	// Bytes and ExpiresAt are set once the run has succeeded.
	Bytes     int64     `json:"bytes,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Failure says why the run failed, or why its result is gone early. It has no Status.
	Failure *Error `json:"error,omitzero"`
}

// RunOptions are what a run has besides its extract.
type RunOptions struct {
	// Keep is how long the result lasts, in whole seconds. The default is 30 days.
	Keep time.Duration
	// IdempotencyKey makes a later call with the same extract return the same run. The call's own retries do
	// that in any case.
	IdempotencyKey string
}

const runsPath = "/v1/report-runs"

type runBody struct {
	extractBody
	ExpiresIn *int64 `json:"expires_in,omitzero"`
}

func (e Extract) runBody(keep time.Duration) (body runBody, err error) {
	if keep != 0 {
		body.ExpiresIn = new(int64(keep / time.Second))
	}
	body.extractBody, err = e.body()
	return body, err
}

// StartRun fixes the snapshot of an extract, and queues it. It needs the export permission.
func (c *Client) StartRun(ctx context.Context, e Extract, o RunOptions) (Run, error) {
	body, err := e.runBody(o.Keep)
	if err != nil {
		return Run{}, err
	}
	return askFor[Run](ctx, c, request{path: runsPath, header: http.Header{"Idempotency-Key": {cmp.Or(o.IdempotencyKey, rand.Text())}}}, body)
}

// Run returns a run as it is now.
func (c *Client) Run(ctx context.Context, id uuid.UUID) (Run, error) {
	return ask[Run](ctx, c, runsPath+"/"+id.String(), nil, nil)
}

// CancelRun ends a run. It fails with [ErrConflict] if that has succeeded or failed.
func (c *Client) CancelRun(ctx context.Context, id uuid.UUID) (Run, error) {
	return ask[Run](ctx, c, runsPath+"/"+id.String()+":cancel", nil, struct{}{})
}

// AwaitRun returns a run once it has ended, with an error unless it has succeeded.
func (c *Client) AwaitRun(ctx context.Context, id uuid.UUID) (run Run, err error) {
	err = poll(ctx, func() (_ bool, err error) {
		run, err = c.Run(ctx, id)
		return run.Failure != nil || run.Status != RunQueued && run.Status != RunRunning, err
	})
	switch {
	case err != nil, run.Status == RunSucceeded:
		return run, err
	case run.Failure != nil:
		return run, fmt.Errorf("report run %v failed: %w", id, runFailure{run.Failure})
	}
	return run, fmt.Errorf("report run %v is %s", id, run.Status)
}

// A runFailure is a problem that came in no response of its own.
type runFailure struct{ problem *Error }

func (f runFailure) Error() string { return f.problem.Detail + " (" + f.problem.Code + ")" }

func (f runFailure) Unwrap() error { return f.problem }

// downloadBytes is how much of a result one request asks for, and so the most that a retry repeats.
const downloadBytes = 16 << 20

// Download writes the result of a run that has succeeded to w, and returns its manifest once length and
// digest agree. What w has got is provisional until then. [VerifyFile] also checks the signature, at any later time.
func (c *Client) Download(ctx context.Context, id uuid.UUID, w io.Writer) (Manifest, error) {
	path := runsPath + "/" + id.String()
	signed, err := ask[jsontext.Value](ctx, c, path+"/manifest", nil, nil)
	if err != nil {
		return Manifest{}, err
	}
	run, err := c.Run(ctx, id)
	if err != nil {
		return Manifest{}, err
	}
	digest := manifest.NewDigest()
	for at := int64(0); at < run.Bytes; at += downloadBytes {
		size := min(downloadBytes, run.Bytes-at)
		var unwritten error
		err := c.do(ctx, request{
			path: path + "/result", header: http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", at, at+size-1)}},
			decode: func(part []byte) error {
				if int64(len(part)) != size {
					return fmt.Errorf("it has %d bytes of a range of %d", len(part), size)
				}
				_, unwritten = io.MultiWriter(w, digest).Write(part)
				return nil
			},
		})
		if err = cmp.Or(err, unwritten); err != nil {
			return Manifest{}, err
		}
	}
	return accept(signed, digest)
}
