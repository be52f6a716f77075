package core

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// repeated joins count copies of format, each given its number.
func repeated(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "%d", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

func TestASecretThatAMessageCutsShortIsMasked(t *testing.T) {
	secret := "sk-" + strings.Repeat("abcdefghij", 10)
	p := testkit.New(t, testkit.Files{"key": secret, "copy": "the key of this service is " + secret, "tools.yaml": `
apis:
  unused: {base_url: "http://127.0.0.1:9", headers: {X-Key: "${file:key}"}}
tools:
  leak: {mock: {file: copy}, output_schema: {type: object}}
`})
	for _, out := range []testkit.Output{p.Run("call", "leak").Want(1), p.Run("logs").Want(0)} {
		if text := out.Stdout + out.Stderr; strings.Contains(text, "sk-") || !strings.Contains(text, "service is [masked]…") {
			t.Errorf("got %s", text)
		}
	}
}

func TestAReferenceThatNeverEndsIsALintError(t *testing.T) {
	for _, keywords := range []string{
		`allOf: [{$ref: "#"}]`,
		`properties: {a: {$ref: "#/$defs/x"}}, $defs: {x: {$ref: "#/$defs/y~1z"}, y/z: {anyOf: [{type: string}, {$ref: "#/$defs/x"}]}}`,
		`properties: {a: {$anchor: me, not: {$ref: "#me"}}}`,
		`$id: "urn:a", properties: {a: {$id: "urn:b", if: {$ref: "urn:b"}}}`,
	} {
		testkit.Tools(t, "tools:\n  t: {mock: x, input_schema: {type: object, "+keywords+"}}").Run("lint").Want(1, "leads back to itself")
	}
}

func TestADeepValueOfARecursiveUnionIsChecked(t *testing.T) {
	c := testkit.Tools(t, `
tools:
  filter:
    mock: ok
    input_schema:
      type: object
      properties: {of: {$ref: "#/$defs/node"}}
      $defs:
        node:
          oneOf:
            - {properties: {op: {const: and}, of: {$ref: "#/$defs/node"}}, unevaluatedProperties: false}
            - {properties: {op: {enum: [or]}, of: {$ref: "#/$defs/node"}}}
            - {properties: {op: {const: not}, of: {$ref: "#/$defs/node"}}}
`).Serve()
	nested := func(last string) string {
		return strings.Repeat(`{"op":"and","of":`, 80) + last + strings.Repeat("}", 80)
	}
	c.Want("filter", nested(`{"op":"or"}`), "ok")
	c.WantError("filter", nested(`{"op":"xor"}`), "do not fit the schema")
}

func TestARecursiveUnionCannotKeepTheServerBusy(t *testing.T) {
	c := testkit.Tools(t, `
x-node: &node {$ref: "#/$defs/node"}
x-tool: &tool {type: object, properties: {of: *node}}
tools:
  overlapping:
    mock: ok
    input_schema:
      <<: *tool
      $defs: {node: {anyOf: [{type: object, properties: {of: *node}}, {type: object, additionalProperties: *node}]}}
  told_by_required:
    mock: ok
    input_schema:
      <<: *tool
      $defs: {node: {anyOf: [{required: [a], properties: {of: *node}}, {required: [b], properties: {of: *node}}]}}
  any_json:
    mock: ok
    input_schema:
      <<: *tool
      $defs: {node: {anyOf: [{type: string, maxLength: 9}, {type: number}, {type: array, items: *node}, {type: object, additionalProperties: *node}]}}
`).Serve()
	nested := func(depth int, level, last string) string {
		return strings.Repeat(level, depth) + last + strings.Repeat("}", depth)
	}
	c.Want("overlapping", nested(10, `{"of":`, "{}"), "ok")
	c.WantError("overlapping", nested(10, `{"of":`, "1"), "do not fit the schema")
	c.WantError("overlapping", nested(100, `{"of":`, "{}"), "nested too deeply")
	c.Want("told_by_required", nested(100, `{"b":1,"of":`, `{"a":1}`), "ok")
	c.Want("any_json", nested(150, `{"of":`, "["+repeated(50000, "%d")+"]"), "ok")
	c.WantError("any_json", nested(150, `{"of":`, `"`+strings.Repeat("x", 4<<20)+`"`), "nested too deeply")
}

func TestACallersPatternOrCharactersCannotOutlastTheTimeout(t *testing.T) {
	c := testkit.Tools(t, `
x-input: &input {text: string, other: {type: string, optional: true}}
tools:
  slow: {input: *input, timeout: 100ms, expr: text matches other}
  match: {input: *input, expr: '[text matches other, text not matches other]'}
  trim: {input: *input, expr: 'other == nil ? trim(text) : trim(text, other)'}
`).Serve()
	c.WantError("slow", `{"text":"`+strings.Repeat("a", 1<<20)+`","other":"`+strings.Repeat("a{1000}", 100)+`b"}`, "timed out")
	c.Want("match", `{"text":"aéc","other":"^a.c$"}`, "[true,false]")
	c.Want("match", `{"text":"a"}`, "[false,true]")
	c.WantError("match", `{"text":"a","other":"("}`, "missing closing )")
	c.WantError("match", `{"text":"a","other":"`+strings.Repeat("a", 4097)+`"}`, "longer than 4 KiB")
	c.Want("trim", `{"text":" a b "}`, "a b")
	c.Want("trim", `{"text":"`+strings.Repeat("é", 1<<20)+`aè","other":"`+strings.Repeat("è", 1<<20)+`é"}`, "a")
}

func TestWideSchemasCheckAsNarrowOnesDo(t *testing.T) {
	c := testkit.Tools(t, `
tools:
  t:
    input:
      rows: {items: {properties: {first: {enum: [`+repeated(5000, "v%d")+`, 7]}, `+repeated(5000, "p%d: {type: string, optional: true}")+`, last: {default: 1}}}}
    expr: rows[0]
`).Serve()
	c.Want("t", `{"rows":[{"first":7.0,"p9":"x"},`+repeated(100000, `{"first":"v4999"}`)+`]}`, `{"first":7.0,"p9":"x","last":1}`)
	c.WantError("t", `{"rows":[{"p9":1,"q9":1}]}`, `"rows[0].first" is required`, `"rows[0].p9" must be a string`, `"rows[0].q9" is unknown`)
	c.WantError("t", `{"rows":[{"first":"v5000"}]}`, "must be one of")
}

func TestArgumentsCannotMakeAnExpressionExhaustMemoryOrWrap(t *testing.T) {
	c := testkit.Tools(t, `
tools:
  label: {input: {items: {items: string}, prefix: string}, expr: 'map(items, ({label: prefix + #}))'}
  whole: {input: {n: number}, expr: int(n)}
`).Serve()
	c.WantError("label", `{"items":[`+repeated(2000, `"%d"`)+`],"prefix":"`+strings.Repeat("x", 100000)+`"}`, "more than 128 MiB")
	c.Want("label", `{"items":["a"],"prefix":"x"}`, `[{"label":"xa"}]`)
	c.WantError("whole", `{"n":1e30}`, "does not fit in 64 bits")
	c.Want("whole", `{"n":-2.5}`, "-2")
}

func TestLintCountsTheMistakesThatItDoesNotList(t *testing.T) {
	p := testkit.Tools(t, `{"tools":{`+repeated(20000, `"t%d":{"expr":"nope"}`)+`}}`)
	p.Run("lint").Want(1, "unknown name nope", "and 19500 more", "20000 errors")
}

func TestABatchHasALimit(t *testing.T) {
	got := answers(t, testkit.Tools(t, echoTools), handshakeOf("2025-03-26")+"["+repeated(1025, "1")+"]\n"+echo(1, "7"))
	if !strings.Contains(got["null"].Error.Message, "at most 1024") {
		t.Errorf("got %+v", got["null"])
	}
	wantText(t, got["1"], `"7"`)
}

func TestHintsForHabitsFromElsewhere(t *testing.T) {
	p := testkit.Tools(t, `
tools:
  a: {mock: {id: 1}}
  b: {mock: x, input: {c: "string?", d: "string[]", e: [x, y]}}
  c: {mock: x, input: {type: object, properties: {a: {type: string}}}}
  d: {mock: x, when: $state.phase = 1}
prompts:
  p: {text: x, arguments: []}
resources:
  r: {uri: "a://{n}", text: x, input: {n: {minProperties: many}}}
`)
	p.Run("lint").Want(1, "put it under result", "{ type: string, optional: true }", "{ type: array, items: string }", "{ enum: [a, b] }",
		"as input_schema", "write ==", "declared under input", "the schema is not valid")
	p.Run("call", "a", "--help").Want(0, "--dry-run")
}
