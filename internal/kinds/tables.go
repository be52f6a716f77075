package kinds

import (
	"context"
	"path/filepath"
	"strconv"
	"time"

	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/store"
)

// Tables returns the declared tables. Their file is opened on first use.
func (e *Env) Tables() *store.DB { return e.scripts.tables }

func (e *Env) prepareTables() {
	e.scripts.store = Keep(e, "store", func() *store.Store {
		if e.Testing {
			return store.Scratch()
		}
		return store.New(e.DataDir)
	}, (*store.Store).Close)
	e.scripts.tables = e.scripts.store.With(store.Declare(e.File.Tables, e.Report))
	if len(e.File.Tables) == 0 {
		return
	}
	if e.Testing {
		e.OnReset = append(e.OnReset, e.scripts.store.Discard)
	}
	// A stranger's folder could hold a link from its data to another program's database.
	if location := e.File.Location; location.Untrusted && e.DataDir == location.DataDir() &&
		!schema.InsideAny([]string{location.Dir}, filepath.Join(e.DataDir, store.FileName)) {
		e.NeedTrust(e.File.Tables[0].Name.Pos, "tables that are stored outside its folder")
	}
}

// dataVersion is the part of a cache's key that any write to db changes.
func dataVersion(ctx context.Context, db *store.DB) string {
	version, err := db.Version(ctx)
	if err != nil {
		return time.Now().String() // matches nothing, so the call runs and reports the cause
	}
	return strconv.FormatInt(version, 10)
}
