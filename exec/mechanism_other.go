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

// Main has work to do only on Linux, where a sandbox starts this binary again.
func Main() (code int, handled bool) { return 0, false }
