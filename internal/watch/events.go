package watch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// events turns the system's notices about some paths into a signal.
type events struct {
	system  *fsnotify.Watcher
	signal  chan struct{}
	drained chan struct{}
	watched map[string]fs.FileInfo

	mu      sync.Mutex
	paths   map[string][]string // by the key of each place that matters to them
	folders map[string][]string // the paths that are folders, by the key of where each leads
	written map[string]bool
}

func newEvents() (*events, error) {
	system, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	e := &events{system: system, signal: make(chan struct{}, 1), drained: make(chan struct{}), written: map[string]bool{}}
	// On Windows, adding a watch waits until earlier events are taken.
	go e.drain()
	return e, nil
}

func (e *events) drain() {
	defer close(e.drained)
	for {
		select {
		case event, open := <-e.system.Events:
			if !open {
				return
			}
			if e.record(event) {
				poke(e.signal)
			}
		case <-e.system.Errors: // events may have been lost, so look
			poke(e.signal)
		}
	}
}

func (e *events) record(event fsnotify.Event) (matters bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	paths := e.paths[key(event.Name)]
	if event.Has(fsnotify.Write) {
		for _, path := range paths {
			if path != "" {
				e.written[path] = true
			}
		}
	}
	if event.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename) {
		for _, folder := range e.folders[key(filepath.Dir(event.Name))] {
			e.written[folder], matters = true, true
		}
	}
	return matters || len(paths) > 0
}

// takeWritten returns the paths written to since the last time. A coarse clock can hide that from stat.
func (e *events) takeWritten() map[string]bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	written := e.written
	e.written = map[string]bool{}
	return written
}

// subscribe watches the folders and links that now lead to the paths. A file's folder is watched, as editors replace the file.
func (e *events) subscribe(paths []string) error {
	byPlace, folders := map[string][]string{}, map[string][]string{}
	wanted := map[string]fs.FileInfo{}
	for _, path := range paths {
		places := watchPoints(path)
		for _, place := range places {
			byPlace[key(place)] = append(byPlace[key(place)], path)
			if folder := filepath.Dir(place); wanted[folder] == nil {
				wanted[folder] = stat(folder)
				byPlace[key(folder)] = append(byPlace[key(folder)], "") // it may be moved away
			}
		}
		file := places[len(places)-1]
		switch info := stat(file); {
		case info == nil:
		case info.IsDir():
			wanted[file], folders[key(file)] = info, append(folders[key(file)], path)
		case runtime.GOOS != "windows":
			// A file that is mounted into a container changes with no event on its folder. Under kqueue,
			// fsnotify finds a replaced file by listing its folder, and gives up at a link that leads nowhere.
			wanted[file] = info
		}
	}
	e.mu.Lock()
	e.paths, e.folders = byPlace, folders
	e.mu.Unlock()

	for place, old := range e.watched {
		if !os.SameFile(old, wanted[place]) {
			_ = e.system.Remove(place) // the system may have dropped it already
		}
	}
	e.watched = wanted
	var failure error
	for place := range wanted {
		switch err := e.system.Add(place); {
		case errors.Is(err, fs.ErrNotExist):
			poke(e.signal) // it went just now
		case err != nil:
			failure = &fs.PathError{Op: "watch", Path: place, Err: err}
		}
	}
	return failure
}

func (e *events) close() {
	_ = e.system.Close()
	<-e.drained
}

func poke(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
