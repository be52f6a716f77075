package stdio

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// polled returns a reader of in that waits in Go's poller, or nil unless in is a pipe or a socket. A blocking read
// would keep its thread from running the call that it has just read, and waking another thread costs more than a
// quick call does. The caller must call restore, because programs that share in see that it does not block.
func polled(in io.Reader, out io.Writer) (_ io.Reader, restore func()) {
	input, output := fileInfo(in), fileInfo(out)
	// One socket may be both streams, and writes to it must go on blocking.
	if input == nil || input.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 || os.SameFile(input, output) {
		return nil, nil
	}
	original := in.(*os.File).Fd()
	flags, err := unix.FcntlInt(original, unix.F_GETFL, 0)
	if err != nil {
		return nil, nil
	}
	duplicate, err := unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil
	}
	_ = unix.SetNonblock(duplicate, true) // If it fails, reads block as they did.
	file := os.NewFile(uintptr(duplicate), input.Name())
	return file, func() {
		file.Close()
		_, _ = unix.FcntlInt(original, unix.F_SETFL, flags)
	}
}

// fileInfo returns nil for a stream that is not an open file.
func fileInfo(stream any) os.FileInfo {
	file, isFile := stream.(*os.File)
	if !isFile {
		return nil
	}
	info, _ := file.Stat()
	return info
}
