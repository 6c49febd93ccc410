package segment

import "github.com/auditapi/auditapi/internal/event"

// Secret returns the value of a restricted field in a row, or nil. It decrypts the page that has it.
func (v View) Secret(f event.Field, row int) []byte {
	if v.secrets[f].starts == nil {
		return nil
	}
	return v.text(&v.directory, &v.secrets[f], row)
}
