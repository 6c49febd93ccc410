package keyring

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
)

// A Roster names each tenant by its id. It is kept under the root key, so that no tenant can vanish
// unnoticed at the hands of someone who lacks the secret.
type Roster map[int32]string

// Roster returns the roster, which is empty if it has been changed in the database.
func (k *Keyring) Roster(ctx context.Context, tx pgx.Tx) (Roster, error) {
	return k.scanRoster(tx.QueryRow(ctx, `SELECT roster FROM keyring`))
}

// ChangeRoster applies a change as part of the transaction that makes or deletes a tenant.
func (k *Keyring) ChangeRoster(ctx context.Context, tx pgx.Tx, change func(Roster)) error {
	roster, err := k.scanRoster(tx.QueryRow(ctx, `SELECT roster FROM keyring FOR UPDATE`))
	if err != nil {
		return err
	}
	change(roster)
	text, err := json.Marshal(roster)
	if err == nil {
		_, err = tx.Exec(ctx, `UPDATE keyring SET roster = $1`, wrapperOf(derive(k.root, "roster")).Seal(nil, nil, text, nil))
	}
	return err
}

func (k *Keyring) scanRoster(row pgx.Row) (Roster, error) {
	var sealed []byte
	roster, err := Roster{}, row.Scan(&sealed)
	if text, refusal := wrapperOf(derive(k.root, "roster")).Open(nil, nil, sealed, nil); refusal == nil {
		err = json.Unmarshal(text, &roster)
	}
	return roster, err
}
