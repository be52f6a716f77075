//go:build unix

package exec

import (
	"cmp"
	"os"
	osexec "os/exec"
	"runtime"
	"time"
)

func openBrowser(address string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	cmd := osexec.Command(cmp.Or(os.Getenv("BROWSER"), opener), address)
	// The browser is the user's own program and needs their desktop's variables.
	cmd.SysProcAttr = detachedAttributes()
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	// An opener fails at once, but may live as long as the browser when it works.
	select {
	case err := <-exited:
		return err
	case <-time.After(500 * time.Millisecond):
		return nil
	}
}
