package schema

import "testing"

func TestAForeignSchemaIsReadAsItsAuthorMeantIt(t *testing.T) {
	s := FromJSON([]byte(`{"properties": {"price": {"anyOf": [{"multipleOf": 0.01}]}, "pair": {"anyOf": [{"multipleOf": 2}]}, "code": {"maxLength": 2.0}}}`))
	for _, test := range []struct {
		name string
		v    any
		fits bool
	}{{"price", 19.99, true}, {"pair", 3, false}, {"code", "ab", true}, {"code", "abc", false}} {
		if err := s.Check(map[string]any{test.name: test.v}, "argument"); (err == nil) != test.fits {
			t.Errorf("%s = %v: %v", test.name, test.v, err)
		}
	}
}
