//go:build unix

package store

import (
	"os"
	"path/filepath"
	"testing"
)

// Windows deletes no file that is open.
func TestDeletingTheDataFolderStartsAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	db := open(t, dir, users)
	for range 2 {
		must(t, os.RemoveAll(dir))
		_, err := db.Insert(t.Context(), "users", nil)
		must(t, err)
		expect(t, db, `SELECT count(*) AS n FROM users`, nil, `[{"n":3}]`)
	}
	expect(t, open(t, dir, users), `SELECT count(*) AS n FROM users`, nil, `[{"n":3}]`)
}
