package wire

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/value"
)

func reading(text string, limit int) *LineReader {
	return NewLineReader(strings.NewReader(text), 64, func() int { return limit })
}

func TestLinesComeWholeUpToTheLimit(t *testing.T) {
	full := strings.Repeat("x", 200)
	in := reading("\uFEFFa\r\n\n b \n"+full+"\r\n"+full+full+"\nlast", len(full))
	var got []string
	for line, err := in.Next(); !errors.Is(err, io.EOF); line, err = in.Next() {
		if err != nil {
			line = []byte(err.Error())
		}
		got = append(got, string(line))
	}
	if want := []string{"a", "", " b ", full, "the line is longer than 200 bytes", "last"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnUnreadableMessageIsIdentified(t *testing.T) {
	for _, c := range []struct {
		message    string
		id         any
		isResponse bool
	}{
		{`{"jsonrpc":"2.0","id":7,"method":"a","params":BAD}`, int64(7), false},
		{`{"method":"a","params":BAD,"jsonrpc":"2.0","id":"x"}`, "x", false},
		{`{"params":BAD, "id": -1, "method": "a"}`, int64(-1), false},
		{`{"id":9007199254740993,"result":BAD}`, int64(9007199254740993), true},
		{`{"error":BAD,"id":7,"jsonrpc":"2.0"}`, int64(7), true},
		{`{"trace":1,"result":BAD,"jsonrpc":"2.0","id":7}`, int64(7), true},
		{`{"level":"info","id":7,"error":BAD}`, int64(7), false},
		{`{"result":{"id":7,"a":BAD,"id":7}}`, nil, false},
		{`{"id":1.5,"result":BAD}`, nil, false},
		{`sent {"result":BAD,"id":7}`, nil, false},
	} {
		long := strings.Replace(c.message, "BAD", `"`+strings.Repeat("x", 5000)+`"`, 1)
		_, err := reading(long+"\n", 1000).Next()
		skipped, ok := errors.AsType[*TooLongError](err)
		if !ok {
			t.Fatalf("%s: %v", c.message, err)
		}
		deep := strings.Replace(c.message, "BAD", strings.Repeat("[", 20000)+strings.Repeat("]", 20000), 1)
		for fault, got := range map[string]Identity{"broken": Identify([]byte(c.message)), "deep": Identify([]byte(deep)), "long": skipped.Identity} {
			if got.ID.Raw() != c.id || got.IsResponse != c.isResponse {
				t.Errorf("%s, %s: got %+v", c.message, fault, got)
			}
		}
	}
}

func TestAMessageThatIsCutShortGetsNoWrongID(t *testing.T) {
	for _, message := range []string{`{"jsonrpc":"2.0","id":12`, `{"params":{"a":1,"id":5}`, `{"params":{"a":{"b":1,"id":5}`, ``} {
		if got := Identify([]byte(message)); got.ID.IsValid() {
			t.Errorf("%s: got %+v", message, got)
		}
	}
}

func TestDecodeSaysWhatIsWrong(t *testing.T) {
	for message, want := range map[string]error{
		`{"jsonrpc":"2.0","id":null,"error":{}}`: nil,
		`{"jsonrpc":"2.0","method":"a"} x`:       ErrNotJSON,
		`{"jsonrpc":"2.0","method":1,`:           ErrNotJSON,
		``:                                       ErrNotJSON,
		`{"jsonrpc":"2.0","method":1}`:           ErrNotJSONRPC,
		`{"JSONRPC":"2.0","method":"a"}`:         ErrNotJSONRPC,
		`[]`:                                     ErrNotJSONRPC,
		strings.Repeat("[", 300):                 value.ErrTooDeep,
	} {
		if _, err := Decode([]byte(message)); !errors.Is(err, want) {
			t.Errorf("%.50s: got %v, want %v", message, err, want)
		}
	}
	got, _ := Decode([]byte(`{"jsonrpc":"2.0","id":null,"result":{"n": 1.10}}`))
	if string(got.ID) != "null" || string(got.Result) != `{"n": 1.10}` || got.Error != nil {
		t.Errorf("got %q", got)
	}
}
