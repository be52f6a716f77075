package importer

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/calllog"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/tool"
)

func loggedCall(name, arguments, text string) calllog.Entry {
	return calllog.Entry{Tool: name, Arguments: []byte(arguments), Result: (&tool.Result{Text: text}).Append(nil)}
}

func TestOnlyTheLatestCallsThatFitAreImported(t *testing.T) {
	const maxSize = 50_000
	var entries []calllog.Entry
	for i := range 200 {
		entries = append(entries, loggedCall("get", fmt.Sprintf(`{"n":%d}`, i), strings.Repeat("x", 500)))
	}
	result, err := callsWithin(maxSize, entries, &config.File{})
	if err != nil {
		t.Fatal(err)
	}
	if size := len(result.YAML); size > maxSize || size < maxSize/2 || !bytes.Contains(result.YAML, []byte("n == 199")) {
		t.Errorf("%d bytes, which begin %.300s", size, result.YAML)
	}
	if want := (SkippedCalls{"get", whyTooMany, 200 - result.Tests}); len(result.Skipped) != 1 || result.Skipped[0] != want {
		t.Errorf("skipped %+v, want %+v", result.Skipped, want)
	}
}

func TestRepeatsAndAliasesMakeOneCase(t *testing.T) {
	var entries []calllog.Entry
	for range 200 {
		entries = append(entries, loggedCall("fs.read", `{"n":1}`, "text"), loggedCall("fs__read", `{"n":1.0}`, "text"))
	}
	cancelled := loggedCall("fs__read", `{"n":1}`, "the call was cancelled")
	cancelled.Code = tool.Cancelled
	result, err := callsWithin(2000, append(entries, cancelled), &config.File{})
	if err != nil {
		t.Fatal(err)
	}
	if result.Tools != 1 || result.Tests != 1 || len(result.Skipped) != 1 || !bytes.Contains(result.YAML, []byte("fs__read:")) {
		t.Errorf("skipped %+v, and printed\n%s", result.Skipped, result.YAML)
	}
}

func TestWholeNumbersAreIntegersUnlessACallOrTheFileSaysOtherwise(t *testing.T) {
	file, _ := config.Parse(config.Location{}, []byte(`tools: { buy: { input: { price: number, tax: { type: number } }, mock: ok } }`))
	result, err := Calls([]calllog.Entry{
		loggedCall("buy", `{"count":1,"up":1,"down":0.5,"ids":[1,2],"sizes":[1,2.5],"price":5,"tax":0}`, "ok"),
		loggedCall("buy", `{"count":2,"up":1.5,"down":1,"ids":[3],"sizes":[3],"price":6,"tax":1}`, "ok"),
	}, file)
	if err != nil || result.Tests != 2 {
		t.Fatal(result, err)
	}
	for _, want := range []string{"count: integer", "up: number", "down: number", "ids: {type: array, items: integer}", "sizes: {type: array, items: number}", "price: number", "tax: number"} {
		if !bytes.Contains(result.YAML, []byte(want)) {
			t.Errorf("no %s in\n%s", want, result.YAML)
		}
	}
}
