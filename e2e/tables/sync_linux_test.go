//go:build integration

package tables

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestAWriteIsOnTheDiskBeforeItIsAnswered(t *testing.T) {
	strace, err := exec.LookPath("strace")
	if err != nil {
		t.Fatal(err)
	}
	p := testkit.New(t, testkit.Files{"add.js": `export default (_, ctx) => ({ changes: ctx.db.insert("t", {}) })`, "tools.yaml": `
tables: { t: { columns: { a: text } } }
tools:
  server: { sql: { write: true, query: "INSERT INTO t (a) VALUES ('a')" } }
  worker: { sql: { write: true, query: "INSERT INTO t (a) VALUES (trim('a'))" } }
  script: { script: add.js }
  wal: { sql: { write: true, database: wal.db, query: "INSERT INTO t VALUES (1)" } }
  journal: { sql: { write: true, database: journal.db, query: "INSERT INTO t VALUES (1)" } }
`})
	execute(t, p.Path("wal.db"), `PRAGMA journal_mode = WAL; CREATE TABLE t (a)`)
	execute(t, p.Path("journal.db"), `CREATE TABLE t (a)`)
	answer := regexp.MustCompile(`write\(1</dev/null>`)
	// A commit is a write to the WAL, or the deletion of a rollback journal from its folder.
	const commit, synced = `pwrite64\(\d+<[^>]*-wal>|unlinkat\(.*-journal"`, `sync\(\d+<[^>]*(-wal|/project)>`
	for _, tool := range []string{"server", "worker", "script", "wal", "journal"} {
		command := p.Command("call", "--no-call-log", tool)
		command.Path = strace
		command.Args = append([]string{strace, "-f", "-y", "-o", p.Path("trace"), "-e", "trace=write,pwrite64,fsync,fdatasync,unlinkat"}, command.Args...)
		if err := command.Run(); err != nil {
			t.Fatal(tool, err)
		}
		parts := answer.Split(p.Read("trace"), 2)
		steps := regexp.MustCompile(commit+"|"+synced).FindAllString(parts[0], -1)
		if len(parts) < 2 || len(steps) < 2 || !strings.HasPrefix(steps[len(steps)-1], "sync") {
			t.Errorf("%s: before the answer came %q", tool, steps)
		}
	}
}
