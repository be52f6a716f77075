package engine

import (
	"context"
	"time"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/watch"
)

// Follow reloads whenever the file or one that it names is saved, until ctx ends. It tells reloaded of each try.
// loaded is a time before the first Reload, so that no save is missed.
func (e *Engine) Follow(ctx context.Context, loaded time.Time, reloaded func(*config.Report)) {
	watcher := watch.New()
	e.reloading.Lock()
	e.watcher = watcher
	watcher.Set(e.watched, loaded)
	e.reloading.Unlock()
	watcher.Run(ctx, func([]string) { reloaded(e.Reload()) }, func(err error) {
		e.options.Logger.Warn("files cannot be watched, so they are looked at every second", "error", err.Error())
	})
}

func (e *Engine) watch(paths []string, readFrom time.Time) {
	if e.watched = paths; e.watcher != nil {
		e.watcher.Set(paths, readFrom)
	}
}
