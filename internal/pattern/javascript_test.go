package pattern

import "testing"

func TestPatternsAreSpeltForJavaScript(t *testing.T) {
	for _, same := range []string{
		``, `^[a-z0-9_-]{1,64}$`, `^(?!\.)(?<=a)(?:b|c)+?\b`, `(?<id>x)\k<id>\1`, `[^]`, `[\-\]\b\0-\x1f]`,
		`\p{L}\P{Script=Greek}\p{Emoji}`, `\u00e9\u{1F600}é\cJ\/\.`, `[\w-]`,
	} {
		if got, ok := ForJavaScript(same); got != same || !ok {
			t.Errorf("%s became %s, %v", same, got, ok)
		}
	}
	for given, want := range map[string]string{
		`(?P<id>x)(?P=id)`: `(?<id>x)\k<id>`,
		`\A\d+\-\_\@\z`:    `^\d+-_@$`,
		`[\w-.]`:           `[\w\-.]`,
		`{id}`:             `\{id\}`,
		`\pL\p{Greek}`:     `\p{L}\p{Script=Greek}`,
		`\x{1F600}`:        `\u{1F600}`,
	} {
		if got, ok := ForJavaScript(given); got != want || !ok {
			t.Errorf("%s became %s, %v; want %s", given, got, ok, want)
		}
	}
	for _, lost := range []string{
		`(?i)a`, `(?>a)`, `a++`, `[[:alpha:]]`, `[]a]`, `\Qa\E`, `(a`, `a)`, `[a`, `a\`, `[z-a]`, `[a-\d]`, `a{2,1}`, `a{,2}`,
		`*`, `^*`, `(?=a)*`, `\2(a)`, `\k<no>`, `(?<a>x)(?<a>y)`, `\p{Nothing}`, `\01`, `\u{110000}`,
	} {
		if got, ok := ForJavaScript(lost); ok {
			t.Errorf("%s became %s", lost, got)
		}
	}
}
