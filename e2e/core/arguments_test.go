package core

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestInputIsValidatedAndDefaulted(t *testing.T) {
	c := testkit.Tools(t, `
tools:
  order:
    input:
      item: {type: string, minLength: 2, pattern: '^[a-zé]+$'}
      count: {type: integer, default: 1, minimum: 1, maximum: 9}
      size: {enum: [s, m], optional: true}
      version: {type: string, default: 1.10}
      even: {type: integer, multipleOf: 2, optional: true}
      lines: {optional: true, maxItems: 2, items: {properties: {sku: string, gift: {type: boolean, default: false}}}}
    expr: $args
`).Serve()
	c.Want("order", `{"item":"éa"}`, `{"item":"éa","count":1,"version":"1.10"}`)
	c.Want("order", `{"item":"ab","count":3.0,"lines":[{"sku":"x"}]}`, `{"item":"ab","count":3,"lines":[{"sku":"x","gift":false}],"version":"1.10"}`)
	for arguments, says := range map[string]string{
		``:                                         `"item" is required`,
		`{"item":"é"}`:                             "at least 2 characters, has 1",
		`{"item":"AB"}`:                            "must match",
		`{"item":"ab","count":"x"}`:                `must be an integer, got "x"`,
		`{"item":"ab","count":1.5}`:                "must be an integer",
		`{"item":"ab","count":10}`:                 "at most 9",
		`{"item":"ab","count":1e400}`:              "must be an integer",
		`{"item":"ab","size":"xl"}`:                `one of ["s","m"]`,
		`{"item":null}`:                            `"item" is required`,
		`{"item":"ab","szie":"s"}`:                 `did you mean "size"`,
		`{"item":"ab","even":3}`:                   "must be a multiple of 2",
		`{"item":"ab","lines":[{"sku":"a"},{}]}`:   `"lines[1].sku" is required`,
		`{"item":"ab","lines":[{"sku":"","x":1}]}`: `"lines[0].x" is unknown`,
		`[1]`: "must be a JSON object",
	} {
		c.WantError("order", arguments, says)
	}
	c.WantError("order", `{"count":0,"size":1}`, `"item"`, `"count"`, `"size"`)
}

func TestRawSchemasAreEnforcedAsWritten(t *testing.T) {
	p := testkit.Tools(t, `
tools:
  raw:
    input_schema:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      $defs: {even: {type: integer, multipleOf: 2}}
      properties: {n: {$ref: '#/$defs/even'}, unit: {type: string, default: m}}
      required: [n]
    expr: $args
  shaped:
    input: {v: any}
    expr: v
    output_schema: {type: object, properties: {n: {type: integer}}, required: [n]}
`)
	c := p.Serve()
	c.Want("raw", `{"n":2,"more":true}`, `{"n":2,"more":true,"unit":"m"}`)
	c.WantError("raw", `{"n":2,"unit":null}`, "leave it out")
	c.Want("raw", `{"n":18446744073709551614}`, `{"n":18446744073709551614,"unit":"m"}`)
	c.WantError("raw", `{"n":3}`, "multipleOf")
	c.WantError("raw", `{}`, `"n" is required`)
	c.Want("shaped", `{"v":{"n":1}}`, `{"n":1}`)
	c.WantError("shaped", `{"v":{"n":"1"}}`, "output schema", "must be an integer")
	c.WantError("shaped", `{"v":"text"}`, "output schema")
	p.Run("list", "--json").Want(0, `"$ref": "#/$defs/even"`, `"$schema": "https://json-schema.org/draft/2020-12/schema"`)
}

func TestPathsStayInsideTheirFolders(t *testing.T) {
	p := testkit.New(t, testkit.Files{"app/a.txt": "", "app2/b.txt": "", "key.txt": "not-a-real-key", "tools.yaml": `
tools:
  app: {input: {file: {type: path, within: [app]}}, expr: file}
  many: {input: {files: {items: {type: path, within: app}}}, expr: len(files)}
  any: {input: {file: path}, expr: file}
`})
	c := p.Serve()
	file := func(path string) string { return `{"file":` + strconv.Quote(path) + `}` }
	for _, path := range []string{"a.txt", "app/a.txt", "sub/../a.txt", p.Path("app/a.txt")} {
		c.Want("app", file(path), p.Path("app/a.txt"))
	}
	c.Want("app", file("new/-x"), p.Path("app/new/-x"))
	outside := []string{"../key.txt", "../app2/b.txt", p.Path("app2/b.txt"), p.Home}
	if os.Symlink(p.Path("app2"), p.Path("app/link")) == nil && os.Symlink(p.Path("not-yet"), p.Path("app/dangling")) == nil {
		outside = append(outside, "link/b.txt", "link/new.txt", "dangling")
	}
	for _, path := range outside {
		c.WantError("app", file(path), "must be a path inside")
	}
	c.WantError("app", file(""), "is not a path")
	c.WantError("many", `{"files":["a.txt","../key.txt"]}`, `"files[1]"`)
	c.Want("any", file("app2/b.txt"), p.Path("app2/b.txt"))
	c.WantError("any", file(".mcptool/tools/calls.db"), "keeps to itself")
}

func TestMultipleOfIsDecimal(t *testing.T) {
	c := testkit.Tools(t, `
tools:
  short: {input: {n: {multipleOf: 0.01}}, expr: n}
  raw: {input_schema: {type: object, minProperties: 1, properties: {n: {multipleOf: 0.01}}}, expr: n}
  shared: {input_schema: {type: object, properties: {a: {multipleOf: 5}, n: {$ref: "#/properties/a"}}}, expr: n}
`).Serve()
	for _, name := range []string{"short", "raw"} {
		c.Want(name, `{"n":19.99}`, "19.99")
		c.Want(name, `{"n":18446744073709551615}`, "18446744073709551615")
		c.WantError(name, `{"n":19.995}`, "must be a multiple of 0.01")
	}
	c.WantError("shared", `{"n":7}`, "multipleOf")
	testkit.Tools(t, "tools: {t: {input: {n: {multipleOf: 0}}, expr: n}}").Run("lint").Want(1, "multipleOf must be above 0")
}

func TestMultipleOfIsDecimalUnderAnyKeyword(t *testing.T) {
	c := testkit.Tools(t, `
x-cents: &cents {type: number, multipleOf: 0.01}
x-rest: &rest {type: array, items: number, default: []}
tools:
  anyOf: {input: {n: {anyOf: [*cents, {type: "null"}]}, rest: *rest}, mock: fits}
  oneOf: {input: {n: {oneOf: [*cents, {type: string}]}, rest: *rest}, mock: fits}
  not: {input: {n: {not: {not: *cents}}, rest: *rest}, mock: fits}
  ref: {input_schema: {type: object, properties: {n: {$ref: "#/$defs/c"}}, $defs: {c: *cents}}, mock: fits}
  list: {input: {n: {items: {allOf: [{multipleOf: 0.01}]}}, rest: *rest}, mock: fits}
`).Serve()
	for _, name := range []string{"anyOf", "oneOf", "not", "ref"} {
		// The numbers beside n decide which kind of correction is made.
		for _, rest := range []string{"[]", "[0.07, 0.29, 0.57]", "[0.001, 0.002, 0.003, 0.004]"} {
			for _, n := range []string{"19.99", "-0.07", "0.5", "0", "9007199254740993"} {
				c.Want(name, `{"n":`+n+`,"rest":`+rest+`}`, "fits")
			}
			// In floats, the last of these is a multiple.
			for _, n := range []string{"19.995", "0.35000000000000003"} {
				c.WantError(name, `{"n":`+n+`,"rest":`+rest+`}`, "do not fit")
			}
		}
	}
	c.Want("list", `{"n":[19.99,"text",null],"rest":[0.001,0.002]}`, "fits")
	c.WantError("list", `{"n":[19.99,19.995]}`, "19.995 does not equal a multiple of 0.01")
	numbers := func(format string) string {
		list := make([]string, 10_000)
		for i := range list {
			list[i] = fmt.Sprintf(format, i/100, i%100)
		}
		return "[" + strings.Join(list, ",") + "]"
	}
	c.Want("list", `{"n":`+numbers("%d.%02d")+`}`, "fits")
	c.WantError("list", `{"n":`+numbers("%d.%02d")+`,"rest":`+numbers("%d.%02d5")+`}`, "too many numbers")
}

func TestADefaultBesideAReferenceIsFilledIn(t *testing.T) {
	testkit.Tools(t, `
tools:
  t: {expr: colour, input_schema: {type: object, properties: {colour: {$ref: "#/$defs/c", default: red}}, $defs: {c: {enum: [red, blue]}}}}
`).Serve().Want("t", `{}`, "red")
}

func TestAPathThatWouldNotBeConfinedIsALintError(t *testing.T) {
	testkit.Tools(t, "tools: {t: {expr: a, input: {a: {prefixItems: [{type: string}], items: path}}}}").Run("lint").Want(1, "type path does not work")
}
