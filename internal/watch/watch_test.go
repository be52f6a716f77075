package watch

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A scene is a working directory and a Watcher that reads each file it is told of.
type scene struct {
	*testing.T
	*Watcher
	seen chan string // "path=content"
}

func newScene(t *testing.T) *scene {
	t.Chdir(t.TempDir())
	return &scene{t, New(), make(chan string, 1000)}
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) write(path, content string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(content), 0o600))
}

// watch returns once the files are being watched.
func (s *scene) watch(paths ...string) {
	s.write("ready", "")
	s.Set(append(paths, "ready"), time.Now().Add(time.Hour))
	ctx, stop := context.WithCancel(context.Background())
	ready := make(chan struct{}, 1)
	var running sync.WaitGroup
	running.Go(func() {
		s.Watcher.Run(ctx, func(paths []string) {
			for _, path := range paths {
				content, _ := os.ReadFile(path)
				if path == "ready" {
					poke(ready)
				} else {
					s.seen <- path + "=" + string(content)
				}
			}
		}, func(err error) { s.Log(err) })
	})
	s.Cleanup(func() { stop(); running.Wait() })
	for {
		s.write("ready", "yes")
		select {
		case <-ready:
			return
		case <-time.After(5 * quiet):
		}
	}
}

// expect waits for want, and returns what came before it.
func (s *scene) expect(want string) (before []string) {
	s.Helper()
	for {
		select {
		case got := <-s.seen:
			if got == want {
				return before
			}
			before = append(before, got)
		case <-time.After(20 * time.Second):
			s.Fatalf("never saw %s, only %v", want, before)
		}
	}
}

func TestAFolderChangesWithItsEntries(t *testing.T) {
	s := newScene(t)
	s.write("shelf/a", "a")
	s.watch("shelf")
	s.write("shelf/b", "b")
	s.expect("shelf=")
	s.must(os.Remove("shelf/a"))
	s.expect("shelf=")
}

func TestWaysOfSaving(t *testing.T) {
	const file = "app/conf/a"
	ways := map[string]func(s *scene, content string){
		"in place": func(s *scene, content string) { s.write(file, content) },
		"rename over": func(s *scene, content string) {
			s.write("tmp", content)
			s.must(os.Chtimes("tmp", time.Unix(1, 0), time.Unix(1, 0)))
			s.must(os.Rename("tmp", file))
		},
		"move to a backup": func(s *scene, content string) {
			s.must(os.Rename(file, file+"~"))
			s.write(file, content)
		},
		"delete for a while": func(s *scene, content string) {
			s.must(os.Remove(file))
			s.expect(file + "=")
			s.write(file, content)
		},
		"delete the folders for a while": func(s *scene, content string) {
			s.must(os.RemoveAll("app"))
			s.expect(file + "=")
			s.write(file, content)
		},
		"delete the folders briefly": func(s *scene, content string) {
			s.must(os.RemoveAll("app"))
			s.write(file, content)
		},
		"swap the folder": func(s *scene, content string) {
			s.write("next/a", content)
			s.must(os.Rename("app/conf", "old"+content))
			s.must(os.Rename("next", "app/conf"))
		},
	}
	if runtime.GOOS == "linux" {
		ways["through another name"] = func(s *scene, content string) {
			s.must(os.Link(file, "name"+content))
			s.write("name"+content, content)
		}
	}
	for name, save := range ways {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.write(file, "0")
			s.watch(file)
			for _, content := range []string{"1", "2"} {
				save(s, content)
				s.expect(file + "=" + content)
			}
			s.write(file, "3")
			s.expect(file + "=3")
		})
	}
}

func TestSetReplacesTheFiles(t *testing.T) {
	s := newScene(t)
	s.write("a", "0")
	s.watch("a")
	read := time.Now()
	s.write("b", "saved while loading")
	s.Set([]string{"b", "new/deep/c"}, read)
	s.expect("b=saved while loading")
	s.write("a", "1")
	s.write("unrelated", "1")
	s.write("new/deep/c", "1")
	if extra := s.expect("new/deep/c=1"); slices.Contains(extra, "a=1") {
		t.Errorf("also saw %v", extra)
	}
}

func TestAnEmptyFileIsGivenTime(t *testing.T) {
	s := newScene(t)
	s.write("a", "0")
	s.watch("a")
	emptied := time.Now()
	s.write("a", "")
	s.expect("a=")
	if waited := time.Since(emptied); waited < unfinishedQuiet {
		t.Errorf("reported after %v", waited)
	}
}

func TestAFileThatNeverRestsIsReported(t *testing.T) {
	s := newScene(t)
	s.watch("a")
	for deadline := time.Now().Add(20 * time.Second); len(s.seen) == 0; time.Sleep(time.Millisecond) {
		s.write("a", "busy")
		if time.Now().After(deadline) {
			t.Fatal("never reported")
		}
	}
}
