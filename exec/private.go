package exec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

const tempPrefix = "mcptool-"

// privateFolders belong to the commands that have one RunOptions.Home.
type privateFolders struct {
	home, temp string
	// slashTmp stands in for /tmp, where the mechanism can do that.
	slashTmp string
	// settings holds what the server writes for commands to read.
	settings string
	// roots hold everyone's private folders.
	roots []string
}

func (f privateFolders) writable() []string {
	if f.home == "" {
		return nil
	}
	return []string{f.home, f.temp}
}

func (f privateFolders) env() []string {
	// zsh puts its here-documents at TMPPREFIX.
	env := []string{"HOME=" + f.home, "TMPDIR=" + f.temp, "TMP=" + f.temp, "TEMP=" + f.temp, "TMPPREFIX=" + filepath.Join(f.temp, "zsh")}
	if runtime.GOOS == "darwin" {
		// Apple's mktemp and the xcrun shims ignore TMPDIR. They ask the system for the user's temp folder, to which it adds this suffix.
		env = append(env, "DIRHELPER_USER_DIR_SUFFIX="+filepath.Base(f.temp), "xcrun_db="+filepath.Join(f.temp, "xcrun_db"))
	}
	return env
}

// temps holds what lasts as long as the server, in a numbered folder for each home.
var temps struct {
	sync.Mutex
	root    string
	numbers map[string]int
}

func makePrivateFolders(homes, name string) (f privateFolders, err error) {
	temps.Lock()
	defer temps.Unlock()
	// A cleaner of temporary files may have removed the root of a long-running server.
	if temps.root == "" || !exists(temps.root) {
		root, err := os.MkdirTemp(userTemp(), tempPrefix)
		if err != nil {
			return f, err
		}
		if root, err = filepath.Abs(root); err != nil {
			return f, err
		}
		temps.root, temps.numbers = trace(root).real, map[string]int{}
		removeIfKilled(temps.root)
	}
	if temps.numbers[name] == 0 {
		temps.numbers[name] = len(temps.numbers) + 1
	}
	own := filepath.Join(temps.root, fmt.Sprint(temps.numbers[name]))
	f = privateFolders{home: own + "/home", temp: own + "/tmp", slashTmp: own + "/slash-tmp", settings: own + "/etc", roots: []string{temps.root}}
	if runtime.GOOS == "darwin" {
		// It must lie directly in the user's, and be short: a socket's whole path has 103 bytes.
		f.temp = fmt.Sprint(temps.root, "-", temps.numbers[name])
	}
	if lasting := filepath.Join(homes, name); homes != "" && filepath.IsLocal(name) && os.MkdirAll(lasting, 0o700) == nil {
		f.home, f.roots = trace(lasting).real, append(f.roots, homes)
	}
	for _, folder := range []string{f.home, f.temp, f.slashTmp, f.settings} {
		err = errors.Join(err, os.MkdirAll(folder, 0o700))
	}
	return f, err
}

// userTemp asks macOS itself, since many clients start a server without TMPDIR.
func userTemp() string {
	if runtime.GOOS != "darwin" {
		return os.TempDir()
	}
	// If this fails, the answer is empty, which means the usual folder.
	result, _ := Run(context.Background(), Command{Argv: []string{"/usr/bin/getconf", "DARWIN_USER_TEMP_DIR"}}, RunOptions{})
	return strings.TrimSpace(string(result.Stdout.Head))
}

func removeTempFolders() {
	temps.Lock()
	defer temps.Unlock()
	if !strings.HasPrefix(filepath.Base(temps.root), tempPrefix) {
		return
	}
	numbered, _ := os.ReadDir(temps.root)
	for _, entry := range numbered {
		removeTree(temps.root + "-" + entry.Name())
	}
	removeTree(temps.root)
}

func removeTree(root string) {
	if os.RemoveAll(root) == nil {
		return
	}
	// Go's module cache, for one, is made read-only.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(root)
}
