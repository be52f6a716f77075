package engine_test

import (
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
)

func TestCredentialsAreMaskedAtAnyLength(t *testing.T) {
	for name, held := range map[string]string{
		"DB_PASSWORD": "hunter2", "CARD_PIN": "4821", "ODD": "k9", "TYPE_KEY": "text", "SHIPPING": "air", "STAGE": "production",
		"SERVER": "https://ada:p%40ss@127.0.0.1:1",
	} {
		t.Setenv(name, held)
	}
	s := enginetest.Serve(t, `
apis:
  a: { base_url: "${var:SERVER}", headers: { Authorization: "Bearer ${env:ODD}" } }
  b:
    base_url: "https://bob:written@127.0.0.1:1"
    query: { a: "${env:DB_PASSWORD}", b: "${env:CARD_PIN}", c: "${env:TYPE_KEY}", d: "${env:SHIPPING}", e: "${var:STAGE}" }
tools:
  echo: { input: { text: any }, expr: text }
`)
	s.Run([]enginetest.Case{
		{"echo", `{"text":"hunter2, k9, p@ss, p%40ss and written"}`, "[masked], [masked], [masked], [masked] and [masked]"},
		{"echo", `{"text":"a\\nhunter2 pw%3Dhunter2 \u001b[31mhunter2"}`, "a\\n[masked] pw%3D[masked] \x1b[31m[masked]"},
		{"echo", `{"text":"hunter22 k9s air production ada"}`, "hunter22 k9s air production ada"},
		{"echo", `{"text":{"text":[4821,48210,0.4821,"x-4821"]}}`, `{"text":["[masked]",48210,0.4821,"x-[masked]"]}`},
		{"echo", `{"text":{"content":[{"type":"text","text":"some text"}]}}`, "some [masked]"},
	})
	listed := s.Now().Publish(t.Context(), nil, enginetest.Owner(), s.Now().Items[:1])
	if !strings.Contains(string(listed), `"required":["text"]`) {
		t.Errorf("a short credential broke the definition: %s", listed)
	}
}
