package main

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const fileLimit = 16 * mebibyte

// starts is a server that starts on the file, which has the echo tool.
func starts(file string, call Call) setUp {
	return func(b *Bench) (try, ordinary Op) {
		var s *Stdio
		dir := b.Tools(file)
		return func() error {
			s = b.Serve(dir)
			return s.Op(call)()
		}, func() error { return s.Op(echo)() }
	}
}

// refusesFile is a running server that finds the file saved over a good one.
func refusesFile(file, why string) setUp {
	return func(b *Bench) (try, ordinary Op) {
		dir := b.Tools(echoTools)
		h := b.Listen(dir)
		conn := h.dial()
		check(saveTools(dir, file))
		return refused(func() error {
			_, err := conn.send(http.MethodPost, "/admin/reload", "", nil)
			return err
		}, why), h.REST(echo)
	}
}

// filledWith returns a file of just under fileLimit with as many tools as fit, and a call of the last.
func filledWith(tool string) (string, Call) {
	file := []byte(echoTools)
	for i := 0; ; i++ {
		more := fmt.Appendf(file, tool, i)
		if len(more) > fileLimit {
			return string(file), Call{"tool_" + strconv.Itoa(i-1), `{"n":1000000}`, strconv.Itoa(1000000 + i - 1)}
		}
		file = more
	}
}

func fileSizeTrials() []trial {
	file, last := filledWith("  tool_%[1]d: { input: { n: integer }, expr: n + %[1]d, description: " + strings.Repeat("Some words. ", 1400) + "}\n")
	return []trial{
		under("16 MiB, 1,000 tools", starts(file, last)).within(300),
		over("160 MiB", refusesFile(strings.Repeat(file, 10), "larger than 16 MiB")),
	}
}

func fileShapeTrials() []trial {
	// Each level of aliases doubles a string of 1,000 bytes. All levels together hold twice the last.
	aliases := func(levels int) string {
		file := "x-0: &a0 " + strings.Repeat("x", 1000) + "\n"
		for i := 1; i <= levels; i++ {
			file += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		}
		return file
	}
	deepState := func(depth int) string { return "state: { v: " + nested(depth-2) + " }\n" + echoTools }
	const show = "  show: { expr: $state.v }\n"
	return []trial{
		under("nested 100 deep", starts(deepState(100)+show, Call{"show", "{}", `"` + nested(98) + `"`})),
		over("nested 1,000,000 deep", refusesFile(deepState(1_000_000), "nested more than 100")),
		over("the same as JSON", refusesFile(`{"state":{"v":`+nested(1_000_000)+"}}", "nested more than 100")),
		under("aliases worth 15.7 MiB", starts(aliases(12)+"state: { v: *a12, w: *a12 }\n"+echoTools+"  count: { expr: len(flatten($state.v)) }\n", Call{"count", "{}", `"4096"`})),
		over("aliases worth 2 PB", refusesFile(aliases(40)+echoTools, "aliases expanded, the file is larger than 16 MiB")),
	}
}

func heavyFileTrials() []trial {
	file, last := filledWith("  tool_%[1]d:\n    description: Adds %[1]d to the number that it is given\n    input: { n: integer }\n    expr: n + %[1]d\n")
	digits, mostDigits := list("1", fileLimit/2-200), list("1", 1_799_000)
	asJSON := func(list string) string {
		return `{"tools":{"echo":{"input":{"text":"string"},"expr":"text"}},"x-digits":` + list + "}"
	}
	const tooMany = "more than 1,800,000 keys and values"
	aliased := "x-tool: &tool\n  expr: n0\n  input:\n"
	for i := range 500 {
		aliased += fmt.Sprintf("    n%d: { type: integer, default: 7 }\n", i)
	}
	aliased += echoTools
	for i := range 1000 {
		aliased += fmt.Sprintf("  tool_%d: *tool\n", i)
	}
	return []trial{
		under("38 KB, 14 MB by aliases", starts(aliased, Call{"tool_999", "{}", `"7"`})).within(600),
		under(fmt.Sprintf("16 MiB, %d,000 tools", strings.Count(file, "expr:")/1000), starts(file, last)).within(1400),
		under("1.8 million digits", starts(echoTools+"x-digits: "+mostDigits, echo)).within(800),
		under("the same as JSON", starts(asJSON(mostDigits), echo)).within(400),
		over("16 MiB, a list of digits", refusesFile(echoTools+"x-digits: "+digits, tooMany)),
		over("the same as JSON", refusesFile(asJSON(digits), tooMany)),
		over("2 MB, a million bare keys", refusesFile(echoTools+"x-keys: {"+strings.Repeat("a,", 1_000_000)+"}", tooMany)),
	}
}

func requestTrials(via transport) []trial {
	const room = 8*mebibyte - 400 // for what surrounds the arguments
	s := subject{via, fixed(echoTools + `  show: { input_schema: { type: object }, expr: $args.v }
  count: { input_schema: { type: object }, expr: len($args.v) }
`), echo}
	text := strings.Repeat("x", room)
	return []trial{
		under("8 MiB, one string", s.answers("echo", `{"text":"`+text+`"}`, `"`+text+`"`)),
		under("8 MiB, 2.8 million objects", s.answers("count", `{"v":`+list("{}", room/3)+"}", `"`+strconv.Itoa(room/3)+`"`)).within(500),
		over("80 MiB", s.refuses("echo", `{"text":"`+strings.Repeat(text, 10)+`"}`, "limits.request")),
		// The message, its params and the arguments are three of the levels.
		under("nested 200 deep", s.answers("show", `{"v":`+nested(197)+"}", `"`+nested(197)+`"`)),
		over("nested 4,000,000 deep", s.refuses("show", `{"v":`+nested(4_000_000)+"}", "nested more than 200")),
	}
}
