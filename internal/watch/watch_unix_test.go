//go:build unix

package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func (s *scene) link(target, path string) {
	s.Helper()
	s.must(os.Symlink(target, path+".new"))
	s.must(os.Rename(path+".new", path))
}

func TestConfigMapSwap(t *testing.T) {
	s := newScene(t)
	s.write("map/..0/a", "0")
	s.link("..0", "map/..data")
	s.link("..data/a", "map/a")
	s.watch("map/a")
	for i := 1; i <= 3; i++ {
		s.write(fmt.Sprintf("map/..%d/a", i), fmt.Sprint(i))
		s.link(fmt.Sprintf("..%d", i), "map/..data")
		s.expect(fmt.Sprint("map/a=", i))
		s.must(os.RemoveAll(fmt.Sprintf("map/..%d", i-1)))
	}
}

func TestLinksAreFollowed(t *testing.T) {
	s := newScene(t)
	s.write("dotfiles/a", "0")
	s.must(os.Mkdir("conf", 0o700))
	s.link("../dotfiles/a", "conf/a")
	s.link("loop", "loop")
	s.watch("conf/a", "loop")
	s.write("tmp", "1")
	s.must(os.Rename("tmp", "dotfiles/a"))
	s.expect("conf/a=1")
	s.write("other/a", "2")
	absolute, _ := filepath.Abs("other/a")
	s.link(absolute, "conf/a")
	s.expect("conf/a=2")
	s.write("other/a", "3")
	s.expect("conf/a=3")
}
