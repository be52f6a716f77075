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

// runSandboxHelper has no helper to run here but the one that does nothing.
func runSandboxHelper(flag string) (code int, handled bool) { return 0, flag == probeFlag }
