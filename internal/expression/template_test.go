package expression

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcptool/mcptool/internal/config"
)

func seedTemplates(f *testing.F) {
	for _, seed := range []string{
		"", "a }} b", "{{", "{{ }}", "é {{ s }}{{ n + 1 }}", `{{ "{{" }}`, `{{ {a: {b: '}}'}}}}`, "{{ `\\` }}", `{{ "\"}}" }}`,
		"{{ sum(list, # * n) }}", "{{ map(list, ({a: #}))[0].a }}", "{{ s matches s }}", "{{ let x = int(n); x - $args.n }}",
		"{{ $state.a?.b ?? $caller.name }}", "{{ list | groupBy(#) | toJSON() }}", "{{ trim(s, s) }}\n{{ nope }}", "{{ if n > 1 { s } else { 1..n } }}",
	} {
		f.Add(seed)
	}
}

func expand(t *testing.T, text string) (expanded string, report *config.Report, err error) {
	report = &config.Report{}
	scope := Scope{Args: map[string]string{"s": "string", "n": "", "list": "array"}}
	template := CompileTemplate(config.String{Pos: config.Pos{Line: 1, Column: 1}, Value: text}, scope, report)
	for _, part := range template {
		if e := part.Expr; e != nil && e.Lone == "" {
			e.build.Do(e.buildProgram)
			if e.err != nil {
				t.Fatalf("%q was accepted, but has no program: %v", e.Source, e.err)
			}
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	expanded, err = template.Text(ctx, Vars{Args: map[string]any{"s": "{{ n }}", "n": 2, "list": []any{1, 2.5}}})
	return expanded, report, err
}

// Whatever the text, its mistakes are reported at load or it runs, and what has no {{ stays as it is.
func FuzzAnyTemplateRunsOrIsReported(f *testing.F) {
	seedTemplates(f)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return // the loader refuses it
		}
		expanded, report, err := expand(t, text)
		if !strings.Contains(text, "{{") && (expanded != text || err != nil || report.Errors() > 0) {
			t.Errorf("%q became %q, %v, %v", text, expanded, err, report.Err())
		}
		quoted := "<{{ " + strconv.Quote(text) + " }}{{ s }}}>"
		if expanded, report, err = expand(t, quoted); expanded != "<"+text+"{{ n }}}>" {
			t.Errorf("%s became %q, %v, %v", quoted, expanded, err, report.Err())
		}
	})
}
