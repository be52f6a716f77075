//go:build unix

package exec

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// A server that is killed can end nothing. So this binary is started once more, as a
// watchdog that is told what the server would clean up, and does so when its pipe closes.

const watchdogFlag = "--watch-children"

// What a line to the watchdog says.
const (
	treeStarted = "started"
	treeEnded   = "ended"
	folderMade  = "folder"
)

// watchdogPipe is nil if there can be no watchdog. Children then still end on every orderly exit.
var watchdogPipe = sync.OnceValue(func() *os.File {
	self, err := Self()
	if err != nil || !helpersWork {
		return nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer theirs.Close()
	sealInherited()
	attributes := &os.ProcAttr{Dir: "/", Env: []string{}, Files: []*os.File{theirs, nil, nil}, Sys: detachedAttributes()}
	watchdog, err := os.StartProcess(self, []string{"mcptool", watchdogFlag}, attributes)
	if err != nil {
		ours.Close()
		return nil
	}
	_ = watchdog.Release()
	return ours
})

func tellWatchdog(what string, pid int, text string) {
	if pipe := watchdogPipe(); pipe != nil {
		fmt.Fprintf(pipe, "%s %d %q\n", what, pid, text)
	}
}

func removeIfKilled(folder string) { tellWatchdog(folderMade, 0, folder) }

// unhurried reads in batches, so that a busy server does not wake the watchdog for each command.
type unhurried struct{ io.Reader }

func (u unhurried) Read(buffer []byte) (int, error) {
	time.Sleep(20 * time.Millisecond)
	return u.Reader.Read(buffer)
}

func runWatchdog(flag string) bool {
	if flag != watchdogFlag {
		return false
	}
	marks := map[int]string{}
	for lines := bufio.NewScanner(bufio.NewReaderSize(unhurried{os.Stdin}, 64<<10)); lines.Scan(); {
		var what, text string
		var pid int
		if _, err := fmt.Sscanf(lines.Text(), "%s %d %q", &what, &pid, &text); err != nil {
			continue
		}
		switch {
		case what == treeStarted && pid > 1:
			marks[pid] = text
		case what == treeEnded:
			delete(marks, pid)
		case what == folderMade:
			temps.root = text
		}
	}
	for pid, mark := range marks {
		killTree(pid, mark)
	}
	removeTempFolders()
	return true
}
