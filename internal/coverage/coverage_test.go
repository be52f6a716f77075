package coverage

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcptool/mcptool/internal/value"
)

type envelope struct {
	Coverage struct {
		Bytes   int
		Items   map[string]int
		Omitted bool `json:"items_omitted"`
	}
	Result json.RawMessage
}

func wrapped(t *testing.T, result string) (e envelope) {
	t.Helper()
	if !value.Valid([]byte(result)) {
		t.Fatalf("%s is not taken for JSON", result)
	}
	text := Wrap([]byte(result), false, 8192)
	if err := json.Unmarshal(text, &e); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e
}

func TestEnvelopeComesFirstAndKeepsOrderAndDigits(t *testing.T) {
	got := Wrap([]byte(" {\"z\": [9007199254740993, 1.10],\r\n \"a\": \"<x y>\"}\n"), true, 40)
	want := `{"coverage":{"truncated":true,"bytes":41,"over_budget":true,"items":{"z":2}},"result":{"z":[9007199254740993,1.10],"a":"<x y>"}}`
	if string(got) != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if got := Wrap([]byte(`"ab"`), false, 4); !strings.Contains(string(got), `"over_budget":false`) {
		t.Errorf("a result of exactly the budget: %s", got)
	}
}

func TestItems(t *testing.T) {
	for result, want := range map[string]map[string]int{
		`null`:                               {},
		`[ ]`:                                {"result": 0},
		`[[],[1,2],[3]]`:                     {"result": 3, "result.*": 3},
		`[{"tags":[1]},{"tags":[2,3]}]`:      {"result": 2, "result.*.tags": 3},
		`{"a":{"b":[1]},"a.b":[1,2],"*":[]}`: {"a.b": 1, `a\.b`: 2, `\*`: 0},
		`{"a":["[,\"","\\",","]}`:            {"a": 3},
		`{"a":[1,2],"a":[1]}`:                {"a": 1},
		`{"\u00e9\"":[0],"":{"":[0]}}`:       {`é"`: 1, ".": 1},
	} {
		if diff := cmp.Diff(want, wrapped(t, result).Coverage.Items); diff != "" {
			t.Errorf("%s: %s", result, diff)
		}
	}
}

func TestManyPathsKeepTheShallowest(t *testing.T) {
	var text strings.Builder
	text.WriteString(`{"by_id":{`)
	for i := range 5000 {
		fmt.Fprintf(&text, `"%d":[1],`, i)
	}
	text.WriteString(`"` + strings.Repeat("k", 1000) + `":[]},"last":[1,2]}`)
	c := wrapped(t, text.String()).Coverage
	if len(c.Items) != maxPaths || c.Items["last"] != 2 || !c.Omitted {
		t.Errorf("got %+v", c)
	}
}

func TestRefusesWhatIsNotJSON(t *testing.T) {
	for _, text := range []string{``, `]`, `[1,`, `{"a`, `"\`, `{[]}`, `[] []`, strings.Repeat("[", 1<<20)} {
		if value.Valid([]byte(text)) {
			t.Errorf("%.20q is taken for JSON", text)
		}
	}
}

func TestAgreesWithAWalkOfTheValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var generate func(path string, depth int, want map[string]int) any
	generate = func(path string, depth int, want map[string]int) any {
		switch kind := random.IntN(3); {
		case depth == 0 || kind == 0:
			return []any{nil, 1.5, `]",\`, "", true}[random.IntN(5)]
		case kind == 1:
			if path == "" {
				path = "result"
			}
			list := make([]any, random.IntN(4))
			want[path] += len(list)
			for i := range list {
				list[i] = generate(path+".*", depth-1, want)
			}
			return list
		}
		object := map[string]any{}
		for _, key := range []string{"a", "b [c"}[:random.IntN(3)] {
			object[key] = generate(strings.TrimPrefix(path+"."+key, "."), depth-1, want)
		}
		return object
	}
	for range 2000 {
		want := map[string]int{}
		text, _ := json.MarshalIndent(generate("", 4, want), "", "\t")
		e := wrapped(t, string(text))
		if !cmp.Equal(want, e.Coverage.Items) || e.Coverage.Bytes != len(e.Result) {
			t.Fatalf("%s\ngot %+v, want %v", text, e.Coverage, want)
		}
	}
}

func TestTextIsWrappedAsItsJSONIsAndWrittenOnce(t *testing.T) {
	for _, text := range []string{"", "[1]", strings.Repeat("\x01\"\\\u2028é", 10_000)} {
		if got, want := WrapText(text, false, 1<<20), Wrap(value.AppendString(nil, text), false, 1<<20); string(got) != string(want) {
			t.Errorf("got %.200s, want %.200s", got, want)
		}
		if allocations := testing.AllocsPerRun(3, func() { WrapText(text, true, 1) }); allocations > 2 {
			t.Errorf("%d bytes took %v allocations", len(text), allocations)
		}
	}
}
