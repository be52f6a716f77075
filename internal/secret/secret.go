// Package secret resolves ${env:NAME} and ${file:PATH} at each use, and masks what it has resolved.
package secret

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
)

// A Part is literal text, or one reference.
type Part struct {
	Literal string
	Env     string // the name of a variable
	File    string // a path: as written after Parse, absolute once the file is compiled
}

// IsSecret reports whether the part is a reference.
func (p Part) IsSecret() bool { return p.Env != "" || p.File != "" }

// String returns the part as the file spells it.
func (p Part) String() string {
	switch {
	case p.Env != "":
		return "${env:" + p.Env + "}"
	case p.File != "":
		return "${file:" + p.File + "}"
	}
	return p.Literal
}

// A Text is a string that may hold references.
type Text []Part

// Parse splits text into its parts. Any other ${...} is literal.
func Parse(text string) (Text, error) {
	var parts Text
	for done, from := 0, 0; ; {
		offset := strings.Index(text[from:], "${")
		if offset < 0 {
			if done < len(text) {
				parts = append(parts, Part{Literal: text[done:]})
			}
			return parts, nil
		}
		start := from + offset
		from = start + 2
		inner, _, closed := strings.Cut(text[from:], "}")
		source, name, _ := strings.Cut(inner, ":")
		source = strings.TrimSpace(source)
		if source != "env" && source != "file" {
			continue
		}
		name = strings.TrimSpace(name)
		if !closed || name == "" {
			return nil, errors.New("a secret is written ${env:NAME} or ${file:PATH}")
		}
		if start > done {
			parts = append(parts, Part{Literal: text[done:start]})
		}
		if source == "env" {
			parts = append(parts, Part{Env: name})
		} else {
			parts = append(parts, Part{File: name})
		}
		from += len(inner) + 1
		done = from
	}
}

// String returns the text with its references unresolved, which is safe to show.
func (t Text) String() string {
	var out strings.Builder
	for _, part := range t {
		out.WriteString(part.String())
	}
	return out.String()
}

// Resolve returns the text with the present value of each reference, and masks those values from now on.
// Its error names the reference.
func (v *Vault) Resolve(text Text) (string, error) {
	var out strings.Builder
	for _, part := range text {
		resolved, err := part.read()
		if err != nil {
			return "", fmt.Errorf("the secret %s is not available: %w", part, err)
		}
		if part.IsSecret() {
			v.Remember(resolved)
		}
		out.WriteString(resolved)
	}
	return out.String(), nil
}

func (p Part) read() (string, error) {
	switch {
	case p.Env != "":
		if value := os.Getenv(p.Env); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("%s is not set in the server's environment", p.Env)
	case p.File != "":
		data, err := config.ReadFile(p.File)
		if err != nil {
			return "", err
		}
		text, err := config.DecodeText(data)
		text = strings.TrimRight(text, "\r\n")
		if err == nil && text == "" {
			err = errors.New("the file is empty")
		}
		return text, err
	}
	return p.Literal, nil
}
