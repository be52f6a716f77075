package expression

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/value"
)

func overResult(source string) *Expr {
	return Compile(config.String{Value: source}, Scope{Result: true}, &config.Report{})
}

func TestOnlyWhatIsReadIsDecoded(t *testing.T) {
	const data = ` { "rows": [ {"id": 1, "user": {"name": "a", "age": 3}, "tags": [{"k": 1, "v": 2}]}, {"\u0069d": 2, "x": [[]]} ], "next": {"at": 2} }`
	for source, want := range map[string]string{
		`1`:                              `{}`,
		`$result.next`:                   `{"next":{"at":2}}`,
		`len($result.rows)`:              `{"rows":[null,null]}`,
		`$result.rows[0]?.user?.name`:    `{"rows":[{"user":{"name":"a"}},{}]}`,
		`map($result.rows ?? [], .id)`:   `{"rows":[{"id":1},{"id":2}]}`,
		`keys($result.next)`:             `{"next":{"at":2}}`,
		`sum($result.rows[:1], len(.x))`: `{"rows":[{},{"x":[null]}]}`,
		`$result.rows | filter(.id > 1) | map(({k: map(.tags, .k), at: $result.next.at}))`: `{"next":{"at":2},"rows":[{"id":1,"tags":[{"k":1}]},{"id":2}]}`,
	} {
		if got := encoded(overResult(source).ResultExtent().Decode([]byte(data))); got != want {
			t.Errorf("%s decodes %s, want %s", source, got, want)
		}
	}
}

func (r record) MarshalJSON() ([]byte, error) {
	members := map[string]any{}
	for f := r.first; f != nil; f = f.next {
		members[*f.name] = f.value[0]
	}
	return json.Marshal(members)
}

func encoded(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func TestAnExpressionCannotTellThatOnlyAPartWasDecoded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	// expand fills each X with a value, and each P with one that may use the loop's item.
	var expand func(forms []string, depth int, leaves ...string) string
	expand = func(forms []string, depth int, leaves ...string) (text string) {
		if depth == 0 {
			return pick(leaves...)
		}
		for _, r := range pick(forms...) {
			switch r {
			case 'X':
				text += expand(forms, random.IntN(depth), leaves...)
			case 'P':
				text += "(" + expand(forms, random.IntN(depth), "#", "#.a", "#.b", "#index", "$result.b") + ")"
			default:
				text += string(r)
			}
		}
		return text
	}
	documents := strings.Split(`[X,X]|[{"a":X,"b":X},{"b":X,"c":X}]|{"a":X,"b":X,"c":X,"-":3,"":4,"\"é":5}|{"b":X, "a":[X], "b":X}`, "|")
	expressions := strings.Split(`X.a|X.b|[X["-"], X[""], X.Member_0, X["\"é"]]|X?.a?.b|X[0]|X[-1]|X[X]|X[1:]|(X ?? X)|(X == X)|("c" in X)|(X != nil ? X : X)|[X, X]|({a: X})|(let v = X; v.a)|`+
		`map(X, P)|filter(X, P != nil)|find(X, P == 1)|findLast(X, P != 1)|findIndex(X, P == 1)|findLastIndex(X, P == 1)|sortBy(X, string(P))|`+
		`all(X, P == 1)|any(X, P == 1)|none(X, P == 1)|one(X, P == 1)|count(X)|count(X, P == 1)|sum(X)|sum(X, P)|groupBy(X, string(P))|reduce(X, [#acc, P], X)|`+
		`len(X)|first(X)|last(X)|take(X, 1)|reverse(X)|uniq(X)|flatten(X)|concat(X, X)|get(X, "c")|toJSON(X)|type(X)|[X, $env]`, "|")
	outcome := func(e *Expr, result any) string {
		result, err := e.Eval(t.Context(), Vars{Result: result, Args: map[string]any{"_result": result}})
		text, _ := value.Encode(result)
		return strings.NewReplacer("_r", "$r", "_…", "$…").Replace(fmt.Sprint(string(text), err))
	}
	telling := 0
	for range 6000 {
		e := overResult(expand(expressions, 4, "$result", "$result.a"))
		if e == nil {
			continue
		}
		// Under another name, the members are read by the library's own operator.
		asArgument := Compile(config.String{Value: strings.ReplaceAll(e.Source, "$result", "_result")}, Scope{Args: map[string]string{"_result": ""}}, &config.Report{})
		for range 5 {
			data := []byte(expand(documents, 4, "1", "2", "true", "null", `"text"`, "[]", "{}"))
			whole, part := value.Plain(json.RawMessage(data)), e.ResultExtent().Decode(data)
			want := outcome(asArgument, whole)
			if got := outcome(e, part); got != want {
				t.Fatalf("of %s, %s gives\n%s, want\n%s", data, e.Source, got, want)
			}
			if !strings.Contains(want, "failed") && encoded(part) != encoded(whole) {
				telling++
			}
		}
	}
	if telling < 1000 {
		t.Errorf("only %d runs left something out and succeeded", telling)
	}
}
