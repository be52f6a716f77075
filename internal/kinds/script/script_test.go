package script_test

import (
	"os"
	"testing"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/engine/enginetest"
	"github.com/mcptool/mcptool/internal/script"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == script.WorkerArg {
		_ = script.Work(os.Stdin, os.Stdout)
		return
	}
	m.Run()
}

func TestABrokenScriptServesItsLastGoodVersion(t *testing.T) {
	s := enginetest.New(t, engine.Options{})
	for _, step := range []struct{ source, want string }{
		{"export default {", "not_found…"},
		{`export default { handler: () => "one" }`, "one"},
		{"export default {", "one"},
		{`export default { handler: () => "two" }`, "two"},
	} {
		s.Write("a.ts", step.source)
		s.Save(`tools: { a: { script: a.ts } }`)
		s.Run([]enginetest.Case{{"a", ``, step.want}})
	}
}
