//go:build linux && !amd64 && !arm64

package exec

// olderCalls is empty where there is no sandbox.
func olderCalls() []brokeredCall { return nil }

// mmapCall has other names here.
const mmapCall = 0
