package taskfile

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/shared"
	"github.com/mcptool/mcptool/internal/value"
)

// A Storage holds tasks: a Folder, or a Table.
type Storage interface {
	// Save replaces what is stored of a task.
	Save(Record) error
	// Load returns fs.ErrNotExist for a task that is unknown or has expired.
	Load(id string) (Record, error)
	// Sweep removes expired tasks.
	Sweep()
	Close()
}

// A Table keeps tasks in the store that replicas share. Only the replica of one that is Working knows whether it still is.
type Table struct{ Store *shared.Store }

const deleteExpired = `DELETE FROM tasks WHERE id IN (SELECT id FROM tasks WHERE expires < now() FOR UPDATE SKIP LOCKED)`

// Save also sweeps, so that no timer has to.
func (t Table) Save(record Record) error {
	encoded, err := value.Encode(record)
	if err != nil {
		return err
	}
	return t.Store.Transact(context.Background(), func(tx shared.Tx) error {
		err := tx.Exec(`INSERT INTO tasks VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET record = $2, expires = $3`, record.ID, encoded, record.Expires)
		return errors.Join(err, tx.Exec(deleteExpired))
	})
}

var isMarkedID = pattern.Lazy(`^[A-Z2-7]{26,64}-[a-z2-7]+$`)

// Load returns shared.ErrDown if the store cannot say.
func (t Table) Load(id string) (record Record, err error) {
	if !isMarkedID().MatchString(id) {
		return record, fs.ErrNotExist
	}
	rows, err := t.Store.Query(context.Background(), `SELECT record FROM tasks WHERE id = $1 AND expires > now()`, id)
	switch {
	case err != nil:
		return record, shared.ErrDown
	case len(rows) == 0:
		return record, fs.ErrNotExist
	}
	err = json.Unmarshal(rows[0].Bytes(0), &record)
	return record, err
}

// Sweep leaves what it cannot remove to the next Save.
func (t Table) Sweep() { _ = t.Store.Exec(context.Background(), deleteExpired) }

// Close does nothing, since the store is its opener's to close.
func (Table) Close() {}
