package importer

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/calllog"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// A CallsResult is a tools.yaml of mocks, and what is not in it.
type CallsResult struct {
	YAML         []byte
	Tools, Tests int
	Skipped      []SkippedCalls
}

// SkippedCalls are the calls of one tool that were left out for one reason.
type SkippedCalls struct {
	Tool, Why string
	Calls     int
}

// A recording is one logged call that a mock can repeat.
type recording struct {
	tool, group string
	nested      bool
	// refused is set if the arguments were refused, so that they say nothing of the tool's input.
	refused bool
	args    value.Object // as sent
	plain   map[string]any
	key     string // the same for equal arguments
	answer  answer
}

type callsImport struct {
	file    *config.File
	skipped map[[2]string]int // by tool and reason
}

// Calls turns logged calls, oldest first, into mocks that give the same answers, and tests that check those answers.
// Tools that file declares keep their descriptions.
func Calls(entries []calllog.Entry, file *config.File) (*CallsResult, error) {
	return callsWithin(config.MaxFileSize, entries, file)
}

func callsWithin(maxSize int, entries []calllog.Entry, file *config.File) (*CallsResult, error) {
	im := callsImport{file, map[[2]string]int{}}
	recordings := im.read(entries, maxSize)
	// The file must stay small enough to serve, and its size shows only once it is printed.
	for {
		trial := callsImport{file, maps.Clone(im.skipped)}
		result, err := trial.print(recordings)
		if err != nil {
			return result, err
		}
		fullness := max(float64(len(result.YAML))/float64(maxSize), float64(config.CountValues(string(result.YAML)))/config.MaxValues)
		if fullness <= 1 {
			return result, nil
		}
		dropped := len(recordings) - int(0.9*float64(len(recordings))/fullness)
		for _, r := range recordings[:dropped] {
			im.skip(r.tool, whyTooMany)
		}
		recordings = recordings[dropped:]
	}
}

const whyTooMany = "a tools.yaml holds 16 MiB and 1,800,000 values, so only the latest calls fit; choose with --tool"

func (im *callsImport) skip(tool, why string) { im.skipped[[2]string{tool, why}]++ }

// read returns the latest calls that may fit into a file, oldest first.
func (im *callsImport) read(entries []calllog.Entry, budget int) (recordings []*recording) {
	// A call with the same arguments and result as a later one adds little to the file, so it is not counted.
	laterResult := map[[2]string][]byte{}
	for _, e := range slices.Backward(entries) {
		if call := [2]string{e.Tool, string(e.Arguments)}; !e.Cut() && !bytes.Equal(laterResult[call], e.Result) {
			laterResult[call] = e.Result
			budget -= len(e.Arguments) + len(e.Result)
		}
		if budget < 0 {
			im.skip(e.Tool, whyTooMany)
		} else if r, why := record(&e); why != "" {
			im.skip(e.Tool, why)
		} else {
			recordings = append(recordings, r)
		}
	}
	slices.Reverse(recordings)
	return recordings
}

func record(e *calllog.Entry) (_ *recording, whyNot string) {
	// An upstream's tool can be called as alias.tool, but is listed as alias__tool.
	r := &recording{tool: strings.Replace(e.Tool, ".", "__", 1), group: e.Group, nested: e.Parent != 0, refused: e.Code == tool.BadArguments}
	switch {
	case e.Code == tool.NotFound:
		return nil, "there was no such tool"
	case !e.IsTool():
		return nil, "it is not a tool"
	case e.Code == tool.Cancelled:
		return nil, "cancelled before it answered"
	case e.Private:
		return nil, "log: false keeps its arguments and result out of the log"
	case e.Cut():
		return nil, "too large for the log, which cut it"
	case !schema.IsSafeName(r.tool, ""):
		return nil, "a tools.yaml cannot use this name"
	}
	var err error
	if r.plain, err = value.DecodeObject(e.Arguments); err != nil {
		return nil, "the arguments are not a JSON object"
	}
	key, _ := value.Encode(r.plain)
	r.key = string(key)
	r.args, _ = config.ParseJSON(e.Arguments).Value().(value.Object)
	if len(r.args) != len(r.plain) || depth(r.args) > maxValueDepth {
		return nil, "the arguments are nested too deeply for a tools.yaml"
	}
	var ok bool
	if r.answer, ok = readAnswer(e.Result); !ok {
		return nil, "a mock cannot give this result"
	}
	return r, ""
}

func (im *callsImport) print(recordings []*recording) (*CallsResult, error) {
	result := &CallsResult{}
	var file, tools mapping
	for _, calls := range groupBy(recordings, func(r *recording) string { return r.tool }) {
		mock, tests := im.mock(calls)
		if tests == 0 {
			continue
		}
		tools.add(calls[0].tool, mock)
		result.Tools, result.Tests = result.Tools+1, result.Tests+tests
		if calls[0].tool == "get_server_metadata" {
			file.add("metadata", false)
		}
	}
	file.add("tools", tools)
	for _, key := range slices.SortedFunc(maps.Keys(im.skipped), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		result.Skipped = append(result.Skipped, SkippedCalls{key[0], key[1], im.skipped[key]})
	}
	var err error
	result.YAML, err = printFile("Mocks made from logged calls by mcptool import calls.\nThey hold what was really sent and answered: read them before you share them.", file)
	return result, err
}

// mock declares one tool, with a case for each set of arguments and a test for each answer.
func (im *callsImport) mock(calls []*recording) (mock mapping, testCount int) {
	declared, _ := im.file.Tools.Get(calls[0].tool)
	declared = cmp.Or(declared, &config.Tool{})
	input := inferInput(calls, declared.Input)
	var cases, tests []any
	for _, alike := range groupBy(calls, func(r *recording) string { return r.key }) {
		when, whyNot := input.condition(alike[0])
		if whyNot != "" {
			for _, r := range alike {
				im.skip(r.tool, whyNot)
			}
			continue
		}
		var mockCase mapping
		if when != "" {
			mockCase.add("when", when)
		}
		var sequence []any
		for _, answer := range answersInTurn(alike) {
			sequence = append(sequence, mapping{answer.mock})
			tests = append(tests, answer.testOf(alike[0].args))
		}
		if len(sequence) == 1 {
			mockCase = append(mockCase, sequence[0].(mapping)...)
		} else {
			mockCase.add("sequence", sequence)
		}
		cases = append(cases, mockCase)
	}
	// A template in a description would read state that the mocks lack.
	description := declared.Description.Value
	if description == "" || strings.Contains(description, "{{") {
		description = "Answers as " + calls[0].tool + " did when it was recorded"
	}
	mock.add("description", description)
	if groups := groupsOf(calls); len(groups) > 1 {
		mock.add("groups", anyList(groups))
	}
	mock = append(mock, input.declaration()...)
	mock.add("mock", cases)
	mock.add("tests", tests)
	return mock, len(tests)
}

// answersInTurn returns what calls with the same arguments got. A mock repeats its last answer by itself.
func answersInTurn(alike []*recording) (answers []answer) {
	// A mocked script makes no calls. If the answers to its calls stayed in, the client would get them in place of its own.
	hasDirect := slices.ContainsFunc(alike, func(r *recording) bool { return !r.nested })
	for _, r := range alike {
		if !r.nested || !hasDirect {
			answers = append(answers, r.answer)
		}
	}
	for len(answers) > 1 && answers[len(answers)-1].logged == answers[len(answers)-2].logged {
		answers = answers[:len(answers)-1]
	}
	return answers
}

// groupsOf returns the default group, and each other that the tool was called in.
func groupsOf(calls []*recording) []string {
	groups := []string{tool.DefaultGroup}
	for _, r := range calls {
		if schema.IsSafeName(r.group, "") && !strings.HasPrefix(r.group, "_") && !slices.Contains(groups, r.group) {
			groups = append(groups, r.group)
		}
	}
	return groups
}

// groupBy keeps the order in which each key first comes.
func groupBy(recordings []*recording, key func(*recording) string) (groups [][]*recording) {
	places := map[string]int{}
	for _, r := range recordings {
		place, seen := places[key(r)]
		if !seen {
			place, places[key(r)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], r)
	}
	return groups
}
