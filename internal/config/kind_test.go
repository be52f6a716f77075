package config

import (
	"strings"
	"testing"
)

type greeting struct {
	Decl
	Words String `key:"words,required,short"`
}

// The real kinds are above this package, so its tests have these two.
var (
	exprKey  = KindKey[String]{Name: "expr"}
	greetKey = KindKey[*greeting]{Name: "greet", Doc: `says "hello".`}
)

func init() {
	exprKey.AddToFormat()
	greetKey.AddToFormat()
}

func TestAKindsKeyIsReadLikeAnyOther(t *testing.T) {
	file, report := Parse(Location{}, []byte("tools: { a: { greet: hi }, b: { expr: 1 } }\nprompts: { c: { greet: { words: ho } } }"))
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	actions := file.Actions()
	if greetKey.Of(actions[0]).Words.Value != "hi" || exprKey.Of(actions[1]).Value != "1" || greetKey.Of(actions[2]).Words.Value != "ho" {
		t.Error("a value was not read")
	}
	if exprKey.Of(actions[0]).Given() || greetKey.Of(actions[1]) != nil {
		t.Error("a tool has the value of another kind")
	}
	for yaml, want := range map[string]string{
		"tools: { a: { gret: hi } }":                   `did you mean "greet"?`,
		"tools: { a: { greet: { word: hi } } }":        `did you mean "words"?`,
		"tools: { a: { greet: hi, words: ho } }":       "words belongs under greet",
		"resources: { a: { uri: 'a:b', greet: { } } }": `the key "words" is missing`,
	} {
		if _, report := Parse(Location{}, []byte(yaml)); report.Err() == nil || !strings.Contains(report.Err().Error(), want) {
			t.Errorf("%s: got %v, want %s", yaml, report.Err(), want)
		}
	}
	if want := `"description": "Kind: says \"hello\"."`; !strings.Contains(string(JSONSchema()), want) {
		t.Errorf("the editors' schema lacks %s", want)
	}
}
