package calllog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcptool/mcptool/internal/sqlite"
	"github.com/mcptool/mcptool/internal/tool"
)

const fileName = "calls.db"

var format = sqlite.Format{Version: 1, Schema: `CREATE TABLE calls (
	seq INTEGER PRIMARY KEY,
	id INTEGER NOT NULL,
	parent INTEGER NOT NULL,
	time_us INTEGER NOT NULL,
	duration_ns INTEGER NOT NULL,
	group_slug TEXT NOT NULL,
	caller TEXT NOT NULL,
	client TEXT NOT NULL,
	tool TEXT NOT NULL,
	error INTEGER NOT NULL,
	private INTEGER NOT NULL,
	arguments_cut INTEGER NOT NULL,
	result_cut INTEGER NOT NULL,
	code TEXT NOT NULL,
	arguments TEXT,
	result TEXT
)`}

// A file is one connection to the log.
type file struct {
	path string
	info os.FileInfo
	conn *sqlite3.Conn

	shares  shares // of the stored entries
	version int64  // SQLite's data_version when they were counted
}

func create(dir string) (*file, error) { return open(dir, sqlite.Open) }

// openExisting leaves the signs of a loss as they are, for the next writer to report too.
func openExisting(dir string) (*file, error) {
	if loss := checkLoss(dir); loss != nil {
		return nil, fmt.Errorf("%w: delete it, with its -wal and -shm files, to start a new call log", loss)
	}
	return open(dir, sqlite.OpenExisting)
}

func checkLoss(dir string) error {
	path := filepath.Join(dir, fileName)
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil // open refuses it
	}
	return sqlite.CheckLoss(path)
}

func open(dir string, opener func(context.Context, string, sqlite.Format) (*sqlite3.Conn, error)) (*file, error) {
	path := filepath.Join(dir, fileName)
	// A stranger's repository could bring a link to another program's database.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: delete it, or keep the log elsewhere with --data-dir", path)
	}
	conn, err := opener(context.Background(), path, format)
	if err != nil {
		return nil, withRemedy(err)
	}
	info, err := os.Stat(path)
	if err == nil {
		// A log is written and read in order, so SQLite's default cache of 2 MB would be wasted.
		err = conn.Exec(`PRAGMA cache_size = 16`)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &file{path: path, info: info, conn: conn, version: -1}, nil
}

func withRemedy(err error) error {
	if errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.NOTADB) {
		return fmt.Errorf("%w: delete it to start a new call log", err)
	}
	return err
}

func (f *file) wrap(err error) error {
	if err == nil {
		return nil
	}
	return withRemedy(fmt.Errorf("%s: %w", f.path, err))
}

// close has nothing to report: all that was written is committed.
func (f *file) close() {
	if f.moved() {
		sqlite.Abandon(f.conn)
	}
	_ = f.conn.Close()
}

// moved reports whether the file was deleted, replaced or emptied since it was opened.
func (f *file) moved() bool {
	info, err := os.Stat(f.path)
	return err != nil || sqlite.Replaced(f.info, info)
}

// append adds the entries and evicts as many as it must, in one transaction. After an error the file must be closed.
func (f *file) append(batch []Entry) error {
	return f.wrap(sqlite.Write(f.conn, func() error {
		if err := f.countShares(); err != nil {
			return err
		}
		var evicted []string
		insert, _, err := f.conn.Prepare(`INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
		if err != nil {
			return err
		}
		defer insert.Close()
		for i := range batch {
			if err := bind(insert, &batch[i]); err != nil {
				return err
			}
			if err := insert.Exec(); err != nil {
				return err
			}
			own := f.shares.of(batch[i].Caller)
			if from, at := f.shares.makeRoom(own); from != nil {
				evicted = append(evicted, strconv.FormatInt(at.seq, 10))
			}
			f.shares.add(own, batch[i].Code, place{seq: f.conn.LastInsertRowID()})
		}
		return f.conn.Exec(`DELETE FROM calls WHERE seq IN (` + strings.Join(evicted, ",") + `)`)
	}))
}

// countShares reads whose the stored entries are, unless no other process has written since it last did.
func (f *file) countShares() error {
	var version int64
	err := sqlite.Each(f.conn, `PRAGMA data_version`, func(row *sqlite3.Stmt) { version = row.ColumnInt64(0) })
	if err != nil || version == f.version {
		return err
	}
	f.shares, f.version = shares{}, version
	return sqlite.Each(f.conn, `SELECT seq, caller, code FROM calls ORDER BY seq`, func(row *sqlite3.Stmt) {
		f.shares.add(f.shares.of(row.ColumnText(1)), tool.Code(row.ColumnText(2)), place{seq: row.ColumnInt64(0)})
	})
}

func bind(insert *sqlite3.Stmt, e *Entry) error {
	return errors.Join(
		insert.BindInt64(1, int64(e.ID)),
		insert.BindInt64(2, int64(e.Parent)),
		insert.BindInt64(3, e.Time.UnixMicro()),
		insert.BindInt64(4, int64(e.Duration)),
		insert.BindText(5, e.Group),
		insert.BindText(6, e.Caller),
		insert.BindText(7, e.Client),
		insert.BindText(8, e.Tool),
		insert.BindBool(9, e.Error),
		insert.BindBool(10, e.Private),
		insert.BindInt(11, e.ArgumentsCut),
		insert.BindInt(12, e.ResultCut),
		insert.BindText(13, string(e.Code)),
		insert.BindRawText(14, e.Arguments),
		insert.BindRawText(15, e.Result),
	)
}

// read returns the latest entries that match, oldest first, and the greatest Seq that it saw.
func (f *file) read(query Query) (entries []Entry, last int64, err error) {
	// One transaction, or a writer could drop a row between the two statements.
	if err := f.conn.Exec(`BEGIN`); err != nil {
		return nil, 0, f.wrap(err)
	}
	defer func() { err = errors.Join(err, f.wrap(f.conn.Exec(`COMMIT`))) }()
	rows, _, err := f.conn.Prepare(fmt.Sprintf(`SELECT seq, id, parent, time_us, duration_ns, group_slug, caller, client,
		tool, error, private, arguments_cut, result_cut, code FROM calls WHERE seq > %d ORDER BY seq DESC`, query.After))
	if err != nil {
		return nil, 0, f.wrap(err)
	}
	defer rows.Close()
	last = query.After
	for (query.Limit <= 0 || len(entries) < query.Limit) && rows.Step() {
		e := Entry{
			Seq:          rows.ColumnInt64(0),
			ID:           ID(rows.ColumnInt64(1)),
			Parent:       ID(rows.ColumnInt64(2)),
			Time:         time.UnixMicro(rows.ColumnInt64(3)),
			Duration:     time.Duration(rows.ColumnInt64(4)),
			Group:        rows.ColumnText(5),
			Caller:       rows.ColumnText(6),
			Client:       rows.ColumnText(7),
			Tool:         rows.ColumnText(8),
			Error:        rows.ColumnBool(9),
			Private:      rows.ColumnBool(10),
			ArgumentsCut: rows.ColumnInt(11),
			ResultCut:    rows.ColumnInt(12),
			Code:         tool.Code(rows.ColumnText(13)),
		}
		last = max(last, e.Seq)
		if query.matches(&e) {
			entries = append(entries, e)
		}
	}
	slices.Reverse(entries)
	err = rows.Err()
	if err == nil && !query.NoPayloads {
		err = f.readPayloads(entries)
	}
	return entries, last, f.wrap(err)
}

func (f *file) readPayloads(entries []Entry) error {
	row, _, err := f.conn.Prepare(`SELECT arguments, result FROM calls WHERE seq = ?`)
	if err != nil {
		return err
	}
	defer row.Close()
	for i := range entries {
		e := &entries[i]
		if err := row.BindInt64(1, e.Seq); err != nil {
			return err
		}
		if row.Step() {
			e.Arguments, e.Result = row.ColumnBlob(0, nil), row.ColumnBlob(1, nil)
		}
		if err := row.Reset(); err != nil {
			return err
		}
	}
	return nil
}
