package exec

import (
	"errors"
	"io"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// firstSpareDescriptor is above all that a child is given, so that handing it one overwrites no other.
const firstSpareDescriptor = 10

func socketPair() (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs"), nil
}

func sendFiles(socket *os.File, message []byte, files ...*os.File) error {
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	return unix.Sendmsg(int(socket.Fd()), message, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL)
}

// receiveFiles returns nothing once the other end has gone.
func receiveFiles(socket *os.File) (message []byte, files []*os.File) {
	message, control := make([]byte, 512), make([]byte, unix.CmsgSpace(4*16))
	n, controlBytes, err := 0, 0, error(unix.EINTR)
	// A reset comes before the last words of a process that left a message unread.
	for errors.Is(err, unix.EINTR) || errors.Is(err, unix.ECONNRESET) {
		n, controlBytes, _, _, err = unix.Recvmsg(int(socket.Fd()), message, control, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return nil, nil
	}
	controls, _ := unix.ParseSocketControlMessage(control[:controlBytes])
	for _, rights := range controls {
		fds, _ := unix.ParseUnixRights(&rights)
		for _, fd := range fds {
			files = append(files, spareFile(fd))
		}
	}
	return message[:n], files
}

// spareFile takes over a descriptor, and moves it out of the way of a child's.
func spareFile(fd int) *os.File {
	if fd < firstSpareDescriptor {
		defer closeFD(fd)
		fd, _ = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, firstSpareDescriptor)
	}
	return os.NewFile(uintptr(fd), "received")
}

// closeFD is for descriptors through which nothing was written, so that closing has nothing to report.
func closeFD(fd int) { _ = unix.Close(fd) }

// memoryFiles makes files that have no name and are read from their start.
func memoryFiles(contents ...[]byte) (files []*os.File, err error) {
	for _, content := range contents {
		fd, err := unix.MemfdCreate("mcptool", unix.MFD_CLOEXEC)
		if err == nil {
			files = append(files, os.NewFile(uintptr(fd), "memory file"))
			_, err = files[len(files)-1].WriteAt(content, 0)
		}
		if err != nil {
			closeAll(files)
			return nil, err
		}
	}
	return files, nil
}

// readBack returns all of a memory file, or nothing, which each reader takes for a failure.
func readBack(file *os.File) []byte {
	content, _ := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	return content
}
