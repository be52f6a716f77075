//go:build !linux

package stdio

import "io"

// polled returns nil here, as Go's poller cannot wait on every kind of pipe.
func polled(io.Reader, io.Writer) (_ io.Reader, restore func()) { return nil, nil }
