package stdio

import (
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyTheInputStopsBlockingAndOnlyUntilItIsRestored(t *testing.T) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, client := os.NewFile(uintptr(ends[0]), "ours"), os.NewFile(uintptr(ends[1]), "client")
	defer ours.Close()
	blocks := func() bool {
		flags, _ := unix.FcntlInt(uintptr(ends[0]), unix.F_GETFL, 0)
		return flags&unix.O_NONBLOCK == 0
	}
	if in, _ := polled(ours, ours); in != nil || !blocks() {
		t.Error("a socket that is also the output was changed")
	}
	in, restore := polled(ours, io.Discard)
	go func() {
		_, _ = client.WriteString("a line")
		client.Close()
	}()
	if got, err := io.ReadAll(in); string(got) != "a line" || err != nil || blocks() {
		t.Errorf("read %q, %v; it blocks: %v", got, err, blocks())
	}
	restore()
	if !blocks() {
		t.Error("the input was not restored")
	}
}
