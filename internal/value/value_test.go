package value

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func randomValue(r *rand.Rand, depth int) any {
	texts := []string{"", "a", "é😀", "\"\\/", "\x00\n\u2028", "<&>", `": `, "9007199254740993"}
	switch kind := r.IntN(8 - 2*min(depth/4, 1)); kind {
	case 0:
		return nil
	case 1:
		return r.IntN(2) == 0
	case 2:
		return int(r.Uint64()) >> r.IntN(64)
	case 3:
		return r.NormFloat64() * 1000
	case 4:
		return json.Number("18446744073709551615")
	case 5:
		return texts[r.IntN(len(texts))]
	case 6:
		items := []any{}
		for range r.IntN(4) {
			items = append(items, randomValue(r, depth+1))
		}
		return items
	}
	members := map[string]any{}
	for range r.IntN(4) {
		members[texts[r.IntN(len(texts))]] = randomValue(r, depth+1)
	}
	return members
}

func TestValuesSurviveTheirJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		v := randomValue(r, 0)
		encoded, err := Encode(v)
		if err != nil {
			t.Fatal(err)
		}
		var indented bytes.Buffer
		if err := json.Indent(&indented, encoded, "", "\t"); err != nil {
			t.Fatalf("%s: %v", encoded, err)
		}
		if decoded, err := Decode(indented.Bytes()); err != nil || !Equal(v, decoded) {
			t.Fatalf("%s came back as %#v, %v", encoded, decoded, err)
		}
		if compact, _ := Encode(json.RawMessage(indented.Bytes())); !bytes.Equal(compact, encoded) {
			t.Fatalf("%s was compacted to %s", encoded, compact)
		}
	}
}

func FuzzDecodeAcceptsExactlyJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e3,"\u00e9"]}`, `[1,]`, `{"a"}`, `{"a":1,}`, `[1 2]`, `01`, `1 1`, `{1:2}`, `[}`, `nul`, `-`, `"\x"`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Decode(data); (err == nil) != (json.Valid(data) && !TooDeep(data)) {
			t.Errorf("%q: %v", data, err)
		}
	})
}

func TestNestingIsBounded(t *testing.T) {
	for depth, refused := range map[int]bool{MaxDepth: false, MaxDepth + 1: true, 1 << 20: true} {
		data := []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))
		if _, err := Decode(data); (err != nil) != refused || TooDeep(data) != refused {
			t.Errorf("depth %d: %v, TooDeep %v", depth, err, TooDeep(data))
		}
	}
}

func TestOnlyAnObjectsOwnKeyIsItsMember(t *testing.T) {
	for data, want := range map[string]bool{
		`{"result":null}`: true, `{"id":[1,{"a":2}],"result":{}}`: true, `{}`: false, `["result"]`: false, `"result"`: false,
		`{"id":"result"}`: false, `{"error":{"result":1}}`: false, ``: false,
	} {
		if HasMember([]byte(data), "result") != want {
			t.Errorf("%s: want %t", data, want)
		}
	}
}

func TestOnlyAnObjectHasMembers(t *testing.T) {
	for text, want := range map[string]int{`{}`: 0, `{"a":[1],"b":null}`: 2, ``: -1, `null`: -1, `[]`: -1, `{"a":1,`: -1} {
		got := Members([]byte(text))
		if (got == nil) != (want < 0) || got != nil && len(got) != want {
			t.Errorf("%q has the members %#v", text, got)
		}
	}
}
