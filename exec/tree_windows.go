package exec

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A tree is a child in a job object. Descendants cannot leave the job, and
// Windows ends them all when its handle closes, however the server exits.
type tree struct {
	leader *os.Process
	mu     sync.Mutex
	job    windows.Handle
}

func (t *tree) start(c Command, files []*os.File) (err error) {
	// Suspended, it can start nothing before it is in the job.
	sys := &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	// Without this a shim's own "node" would be looked for in the working directory first.
	env := append(c.environ(), "NoDefaultCurrentDirectoryInExePath=1")
	program := c.Program
	if isBatchFile(program) {
		if sys.CmdLine, err = batchCommandLine(program, c.Argv[1:], env); err != nil {
			return err
		}
		if program, err = batchInterpreter(c.Dir); err != nil {
			return err
		}
	}
	if t.job, err = newJob(); err != nil {
		return err
	}
	t.leader, err = os.StartProcess(program, c.Argv, &os.ProcAttr{Dir: c.Dir, Env: env, Files: files, Sys: sys})
	if err == nil {
		if err = t.enterJob(); err != nil {
			_ = t.leader.Kill()
			_, _ = t.leader.Wait()
		}
	}
	if err != nil {
		t.release()
	}
	return explainStart(err)
}

// batchInterpreter returns cmd.exe, unless it would leave dir for the Windows folder and carry on there.
func batchInterpreter(dir string) (string, error) {
	dir, _ = filepath.Abs(dir)
	if strings.HasPrefix(dir, `\\`) {
		return "", fmt.Errorf("a batch file cannot run in the network folder %s; map it to a drive letter, or give another cwd", dir)
	}
	system, err := windows.GetSystemDirectory()
	return filepath.Join(system, "cmd.exe"), err
}

// explainStart rewords the errors whose own text misleads.
func explainStart(err error) error {
	switch {
	case errors.Is(err, windows.ERROR_BAD_EXE_FORMAT), errors.Is(err, windows.ERROR_EXE_MACHINE_TYPE_MISMATCH):
		return errors.New("it is not a program for this system (Windows reads no #! line, so put a script's interpreter before it)")
	case errors.Is(err, windows.ERROR_FILENAME_EXCED_RANGE):
		return syscall.E2BIG
	}
	return err
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	return job, nil
}

// enterJob puts the suspended leader in the job and lets it run.
func (t *tree) enterJob() error {
	const rights = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	handle, err := windows.OpenProcess(rights, false, uint32(t.leader.Pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	if err := windows.AssignProcessToJobObject(t.job, handle); err != nil {
		return err
	}
	// The os package has closed the thread handle that ResumeThread would need.
	resume := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
	if status, _, _ := resume.Call(uintptr(handle)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// terminate reports false: Windows has no signal that asks a process to end.
func (t *tree) terminate() bool { return false }

func (t *tree) kill() { t.release() }

func (t *tree) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job != 0 {
		_ = windows.TerminateJobObject(t.job, uint32(killedExit.Code))
		_ = windows.CloseHandle(t.job)
		t.job = 0
	}
}

// killedExit is how a process ends when its tree is killed.
var killedExit = Exit{Code: 1}

func exitOf(status syscall.WaitStatus) Exit { return Exit{Code: status.ExitStatus()} }

// Job objects leave nothing for a watchdog to do, and there is no sandbox to leave folders.

func runWatchdog(string) bool { return false }

func removeIfKilled(string) {}
