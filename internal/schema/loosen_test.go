package schema

import (
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/value"
)

func TestAnUpstreamsArgumentsAreMendedThroughReferencesAndUnions(t *testing.T) {
	s := FromJSON([]byte(`{"type":"object","properties":{
		"n":{"anyOf":[{"type":"integer"},{"type":"null"}]},
		"either":{"type":["string","integer"]},
		"level":{"enum":[1,2]},
		"tree":{"$ref":"#/$defs/tree"},
		"scores":{"type":"object","additionalProperties":{"type":"number"}},
		"pair":{"type":"array","prefixItems":[{"type":"string"},{"type":"boolean"}]},
		"shape":{"oneOf":[
			{"properties":{"kind":{"const":"label"},"size":{"type":"string"}}},
			{"properties":{"kind":{"const":"box"},"size":{"type":"integer"}}}]}},
		"$defs":{"tree":{"type":"object","properties":{"size":{"type":"integer"},"parts":{"type":"array","items":{"$ref":"#/$defs/tree"}}}}}}`))
	for sent, want := range map[string]string{
		`{"n":"5","either":"5","level":"2"}`:                `{"either":"5","level":2,"n":5}`,
		`{"n":null,"either":null,"other":null}`:             `{"n":null,"other":null}`,
		`{"tree":{"size":null,"parts":[{"size":"1"}]}}`:     `{"tree":{"parts":[{"size":1}]}}`,
		`{"tree":"{\"parts\":\"[]\"}"}`:                     `{"tree":{"parts":[]}}`,
		`{"scores":{"a":"1.5","b":null}}`:                   `{"scores":{"a":1.5}}`,
		`{"pair":["true","true"]}`:                          `{"pair":["true",true]}`,
		`{"shape":{"kind":"box","size":"3"}}`:               `{"shape":{"kind":"box","size":3}}`,
		`{"shape":{"kind":"label","size":"3"},"level":"1"}`: `{"level":1,"shape":{"kind":"label","size":"3"}}`,
		`{"level":"3"}`:                                     "must be one of [1,2]",
		`{"n":"five"}`:                                      "do not fit",
		`{"tree":{"parts":[null]}}`:                         "do not fit",
		`{"level":1,"Level":3}`:                             `"Level" repeats "level" in another case`,
	} {
		arguments, _ := value.DecodeObject([]byte(sent))
		err := s.Admit(arguments)
		if got, _ := value.Text(arguments); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s became %s, %v; want %s", sent, got, err, want)
		}
	}
}

func TestMendingEndsOnASchemaThatLoops(t *testing.T) {
	s := FromJSON([]byte(`{"properties":{"n":{"type":"integer"}},"anyOf":[{"$ref":"#"},{"$ref":"#"}]}`))
	if err := s.Admit(map[string]any{"n": "five"}); err == nil {
		t.Error("text passed for an integer")
	}
}
