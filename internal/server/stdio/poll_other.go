//go:build !linux

package stdio

import "io"

// polled changes nothing here, as Go's poller cannot wait on every kind of pipe.
func polled(in io.Reader, _ io.Writer) (_ io.Reader, restore func()) { return in, func() {} }
