package manifest

import "github.com/go-json-experiment/json/jsontext"

// A Step is one answer of an export, as server and client both know it: a line of JSON, and then the next bytes of
// the file. The last step has the manifest.
type Step struct {
	RowsDone  int64          `json:"rows_done"`
	RowsTotal int64          `json:"rows_total"`
	Bytes     int            `json:"bytes"`
	Index     []byte         `json:"index,omitzero"`
	Cursor    string         `json:"cursor,omitzero"`   // unless it is the last step
	Manifest  jsontext.Value `json:"manifest,omitzero"` // if it is

	Data []byte `json:"-"`
}
