// Package secret resolves ${env:NAME}, ${file:PATH} and ${var:NAME} at each use, and masks the values of the first two.
package secret

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/pattern"
)

// A Part is literal text, or one reference.
type Part struct {
	Literal string
	Env     string // the name of a variable
	File    string // a path: as written after Parse, absolute once the file is compiled

	Var        string // the name of a variable that is no secret
	Default    string
	HasDefault bool
}

// IsSecret reports whether the part is a reference whose value is masked.
func (p Part) IsSecret() bool { return p.Env != "" || p.File != "" }

// String returns the part as the file spells it.
func (p Part) String() string {
	switch {
	case p.Env != "":
		return "${env:" + p.Env + "}"
	case p.File != "":
		return "${file:" + p.File + "}"
	case p.HasDefault:
		return "${var:" + p.Var + ":-" + p.Default + "}"
	case p.Var != "":
		return "${var:" + p.Var + "}"
	}
	return p.Literal
}

// A Text is a string that may hold references.
type Text []Part

// setting leaves alone what a shell means by a variable called var, such as ${var:-x} and ${var:0:3}.
var setting = pattern.Lazy(`^[A-Za-z_]\w*(:-|$)`)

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
		name = strings.TrimSpace(name)
		var reference Part
		switch {
		case source == "var" && setting().MatchString(name):
			reference.Var, reference.Default, reference.HasDefault = strings.Cut(name, ":-")
		case source == "env":
			reference.Env = name
		case source == "file":
			reference.File = name
		default:
			continue
		}
		if !closed || name == "" || strings.Contains(reference.Default, "${") {
			return nil, errors.New("a secret is written ${env:NAME} or ${file:PATH}, and a setting ${var:NAME} or ${var:NAME:-default}")
		}
		if start > done {
			parts = append(parts, Part{Literal: text[done:start]})
		}
		parts = append(parts, reference)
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

// Resolve returns the text with the present value of each reference, and masks its secrets from now on.
// Its error names the reference.
func (v *Vault) Resolve(text Text) (string, error) {
	var out strings.Builder
	for _, part := range text {
		resolved, err := part.read()
		switch {
		case err != nil && part.IsSecret():
			return "", fmt.Errorf("the secret %s is not available: %w", part, err)
		case err != nil:
			return "", fmt.Errorf("the setting %s is not available: %w", part, err)
		case part.IsSecret():
			v.remember(resolved, v.isCredential(part))
		}
		out.WriteString(resolved)
	}
	v.RememberPasswords(out.String())
	return out.String(), nil
}

func (p Part) read() (string, error) {
	switch {
	case p.Env != "" || p.Var != "":
		name := cmp.Or(p.Env, p.Var)
		if value := os.Getenv(name); value != "" || p.HasDefault {
			return cmp.Or(value, p.Default), nil
		}
		return "", fmt.Errorf("%s is not set in the server's environment", name)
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
