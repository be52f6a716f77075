package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcptool/mcptool/internal/sqlite"
	"github.com/mcptool/mcptool/internal/workspace/splice"
)

// A plan is an edit that has been checked.
type plan struct {
	data   []byte // of the file
	script *write
	// then runs once the edit is served. If it fails, the edit is undone.
	then func() error
}

type write struct {
	file diskFile
	data []byte
}

// commit is the one way that the file changes: lock, read, plan, swap, reload.
// If someone else saves the file meanwhile, the edit is planned again on what they saved.
func (w *Workspace) commit(ctx context.Context, prepare func(diskFile) (*plan, error)) error {
	unlock, err := w.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	for tries := 1; ; tries++ {
		file, err := readDisk(w.Location().Path)
		if err != nil {
			return err
		}
		p, err := prepare(file)
		if err == nil {
			err = w.carryOut(file, p)
		}
		if !errors.Is(err, errSavedMeanwhile) {
			return err
		}
		if tries == 5 {
			return fmt.Errorf("the file has %w", ErrStale)
		}
	}
}

func (w *Workspace) carryOut(file diskFile, p *plan) (err error) {
	// A new script is written before the file that names it. An existing one is written only
	// after the file is served, since the new file may be what confines it.
	writes := []write{{file, p.data}}
	if p.script != nil {
		writes = append(writes, *p.script)
		if !p.script.file.exists {
			slices.Reverse(writes)
		}
	}
	var done []write
	for i, next := range writes {
		if i > 0 && w.confined && p.script.file.exists && !bytes.Equal(file.data, p.data) {
			if err = w.Engine.Reload().Err(); err != nil {
				break
			}
		}
		if err = next.file.replace(next.data); err != nil {
			break
		}
		done = append(done, next)
	}
	if err == nil {
		if report := w.Engine.Reload(); report.Err() == nil && p.then != nil {
			err = p.then()
		} else if p.then != nil {
			err = refusal(problemsOf(report, inFile))
		}
	}
	if err != nil && len(done) > 0 {
		for _, undone := range slices.Backward(done) {
			if failure := undone.file.restore(undone.data); failure != nil {
				err = fmt.Errorf("%s, and %s could not be put back: %s", err.Error(), undone.file.path, failure.Error())
				break
			}
		}
		_ = w.Engine.Reload()
	}
	return err
}

// lock excludes other edits, also those of other servers that share the data folder.
func (w *Workspace) lock(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("another edit of the file has not finished"))
	defer cancel()
	select {
	case w.editing <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	dir := w.Engine.Options().DataDir
	held := flock.New(filepath.Join(dir, "edit.lock"))
	// If no lock file can be made, the check before the rename still catches others' saves.
	if dir != "" && sqlite.MakeDataDir(dir) == nil {
		if locked, _ := held.TryLockContext(ctx, 2*time.Millisecond); !locked && ctx.Err() != nil {
			<-w.editing
			return nil, context.Cause(ctx)
		}
	}
	return func() {
		_ = held.Close()
		<-w.editing
	}, nil
}

type parsedFile struct {
	data     []byte
	document *splice.Document
}

// parse returns the file for looking into or editing in part, which needs it to be readable.
func (w *Workspace) parse(file diskFile) (*splice.Document, error) {
	if len(file.data) == 0 && w.Engine.Now().File.Node != nil {
		return nil, fmt.Errorf("%w: it is empty or missing", splice.ErrUnreadable)
	}
	last := w.parsed.Load()
	if last == nil || !bytes.Equal(last.data, file.data) {
		document, err := splice.Parse(w.Location(), file.data)
		if err != nil {
			return nil, err
		}
		last = &parsedFile{file.data, document}
		w.parsed.Store(last)
	}
	if !last.document.Readable() {
		first := last.document.Report.Problems()[0]
		return nil, fmt.Errorf("%w: line %d: %s", splice.ErrUnreadable, first.Line, first.Message)
	}
	return last.document, nil
}

func (w *Workspace) document() (*splice.Document, error) {
	file, err := readDisk(w.Location().Path)
	if err != nil {
		return nil, err
	}
	return w.parse(file)
}

// edit commits what change makes of the file, if that compiles. then may be nil.
func (w *Workspace) edit(ctx context.Context, change func(*splice.Document) (*splice.Document, error), then func() error) error {
	return w.commit(ctx, func(file diskFile) (*plan, error) {
		document, err := w.parse(file)
		if err == nil {
			document, err = change(document)
		}
		if broken, ok := errors.AsType[splice.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d would no longer parse: does it use a YAML anchor that this edit removes?", broken.Problems()[0].Line)
		} else if err != nil {
			return nil, err
		}
		data := document.Bytes()
		return &plan{data: data, then: then}, refusal(problemsOf(w.Engine.Check(data, nil).Report, inFile))
	})
}
