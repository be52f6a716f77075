package taskfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestASweepRemovesOnlyWhatHasExpired(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "tasks")
	running, stopped := &Folder{Dir: dir}, &Folder{Dir: dir}
	defer running.Close()
	past, future := time.Now().Add(-2*time.Hour), time.Now().Add(time.Hour)
	cases := []struct {
		by      *Folder
		status  string
		expires time.Time
		want    string
	}{
		{running, Working, past, Working},
		{stopped, Working, future, Failed},
		{stopped, Completed, future, Completed},
		{stopped, Working, past, ""},
		{running, Completed, past, ""},
	}
	var ids []string
	for _, c := range cases {
		ids = append(ids, rand.Text())
		if err := c.by.Save(Record{ID: ids[len(ids)-1], Status: c.status, Expires: c.expires}); err != nil {
			t.Fatal(err)
		}
	}
	stopped.Close()
	err := os.WriteFile(filepath.Join(dir, "notes.json"), nil, 0o600)
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range files {
		err = errors.Join(err, os.Chtimes(path, past, past))
	}
	if err != nil {
		t.Fatal(err)
	}
	running.Sweep()
	for i, c := range cases {
		if record, _ := running.Load(ids[i]); record.Status != c.want {
			t.Errorf("case %d is %q, want %q", i, record.Status, c.want)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) != 5 {
		t.Errorf("want three tasks, a lock and a file that is not ours; got %v", left)
	}
}
