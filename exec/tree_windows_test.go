package exec

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// TestMain lets the test binary play the children.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "echo":
		_ = json.NewEncoder(os.Stdout).Encode(os.Args[1:])
	case "parent":
		child := osexec.Command(os.Args[0])
		child.Env = append(os.Environ(), "ROLE=sleeper")
		child.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
		if child.Start() == nil {
			fmt.Println(child.Process.Pid)
			time.Sleep(time.Minute)
		}
	case "sleeper":
		time.Sleep(time.Minute)
	default:
		m.Run()
	}
}

func TestKillEndsADetachedGrandchild(t *testing.T) {
	self, _ := Self()
	child, err := Start(Command{Argv: []string{self}, Env: []string{"ROLE=parent"}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer child.Kill()
	var pid uint32
	if _, err := fmt.Fscan(bufio.NewReader(child.Stdout), &pid); err != nil {
		t.Fatal(err)
	}
	grandchild, err := windows.OpenProcess(windows.SYNCHRONIZE, false, pid)
	if err != nil {
		t.Fatal(err)
	}
	child.Kill()
	if event, err := windows.WaitForSingleObject(grandchild, 20_000); event != windows.WAIT_OBJECT_0 {
		t.Errorf("the grandchild lives on: %d, %v", event, err)
	}
}

func TestShimPassesArgumentsOn(t *testing.T) {
	self, _ := Self()
	dir := filepath.Join(t.TempDir(), "with space")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "shim.cmd"), []byte("@\""+self+"\" %*\r\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, arg := range []string{"plain", "a b", "", "a&echo b", "a|b", "<a>", "^", "!ROLE!", `dir\`, `a dir\`, "100%"} {
		result, err := Run(t.Context(), Command{Argv: []string{"shim", arg, "last"}, Env: []string{"ROLE=echo", "Path=" + dir}}, RunOptions{})
		var got []string
		if err != nil || json.Unmarshal(result.Stdout.Head, &got) != nil || !slices.Equal(got, []string{arg, "last"}) {
			t.Errorf("%q arrived as %s%s, %v", arg, result.Stdout.Head, result.Stderr.Head, err)
		}
	}
}
