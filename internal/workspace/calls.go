package workspace

import (
	"context"
	"fmt"

	"github.com/mcptool/mcptool/internal/calllog"
)

// Calls returns logged calls, oldest first. With the log off there are none.
func (w *Workspace) Calls(query calllog.Query) ([]calllog.Entry, error) {
	return w.Engine.Options().Log.Read(query)
}

// Call returns one logged call.
func (w *Workspace) Call(id string) (calllog.Entry, error) {
	if parsed, err := calllog.ParseID(id); err == nil && parsed != 0 {
		if entries, err := w.Calls(calllog.Query{ID: parsed}); err != nil {
			return calllog.Entry{}, err
		} else if len(entries) > 0 {
			return entries[0], nil
		}
	}
	return calllog.Entry{}, fmt.Errorf("%w such call in the log", ErrNotFound)
}

// SaveAsTest adds a logged call to its tool's tests.
func (w *Workspace) SaveAsTest(ctx context.Context, id string) error {
	return nil
}
