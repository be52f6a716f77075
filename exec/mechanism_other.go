//go:build !linux

package exec

import (
	"fmt"
	"runtime"
)

func chooseMechanism(Policy) (mechanism, error) {
	if runtime.GOOS == "darwin" && exists(seatbeltProgram) {
		return seatbelt{}, nil
	}
	return nil, fmt.Errorf("%w on %s", ErrNoSandbox, runtime.GOOS)
}

// runSupervisor has work to do only under Landlock.
func runSupervisor(string) (code int, handled bool) { return 0, false }
