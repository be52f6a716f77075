package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// A launcher starts the commands of one tool.
type launcher struct {
	owner *tool.Tool
	env   []variable
	// sandbox is nil for commands that run unconfined.
	sandbox func() *exec.Sandbox
	roots   []string

	secrets  *secret.Vault
	limits   config.Limits
	location config.Location
	running  *atomic.Int64 // the commands of every tool
}

type variable struct {
	name  string
	value secret.Text
}

func (c *Compiler) newLauncher(t *tool.Tool, env config.Map[config.String]) *launcher {
	t.External, t.Hints = true, tool.Hints{ReadOnly: new(false), OpenWorld: new(true)}
	l := &launcher{owner: t, secrets: c.Secrets, limits: c.Limits, location: c.File.Location, running: &c.shared.running}
	for _, entry := range env {
		if name := entry.Name.Value; name == "" || strings.ContainsAny(name, "=\x00") {
			c.Report.Errorf(entry.Name.Pos, "%q cannot name a variable", name).Fix("write NAME: value")
		}
		if strings.Contains(entry.Value.Value, "{{") {
			c.Report.Warnf(entry.Value.Pos, "env takes no templates, so this is passed as written").Fix("pass a caller's value as an argument, or on stdin")
		}
		l.env = append(l.env, variable{entry.Name.Value, c.Secret(entry.Name.Value, entry.Value)})
	}
	return l
}

func (l *launcher) environment() ([]string, error) {
	pairs := make([]string, len(l.env))
	for i, v := range l.env {
		resolved, err := l.secrets.Resolve(v.value)
		if err != nil {
			return nil, err
		}
		pairs[i] = v.name + "=" + resolved
	}
	return pairs, nil
}

// finished is a command's result with its output as masked text.
type finished struct {
	exec.Result
	stdout, stderr stream
}

// explainDenial is for a result that shows stderr, to which the explanation refers.
func (f *finished) explainDenial() {
	if f.Denial != "" {
		f.Notes = slices.Insert(f.Notes, 0, f.Denial)
	}
}

type stream struct {
	text    string
	dropped int64
}

// overread is kept beyond the limit until secrets are masked, since half a secret is not found.
const overread = 8 << 10

func (l *launcher) launch(ctx context.Context, command exec.Command, stdin string) (finished, error) {
	defer l.running.Add(-1)
	if l.running.Add(1) > int64(l.limits.Processes) {
		return finished{}, tool.Errorf(tool.RateLimited, "the limit of %d commands at once is reached (limits.processes): retry when one has ended", l.limits.Processes)
	}
	options := exec.RunOptions{Stdin: stdin, MaxOutput: l.limits.Output + overread}
	if l.sandbox != nil {
		options.Sandbox = l.sandbox()
	}
	result, err := exec.Run(ctx, command, options)
	if errors.Is(err, exec.ErrNoSandbox) {
		return finished{}, tool.Errorf(tool.Refused, "%v", l.explainNoSandbox(err))
	}
	done := finished{Result: result}
	done.stdout, done.stderr = l.stream(&done, "stdout", result.Stdout), l.stream(&done, "stderr", result.Stderr)
	return done, err
}

func (l *launcher) stream(done *finished, name string, output exec.Output) stream {
	text, err := config.DecodeText(output.Bytes)
	if err != nil || !utf8.ValidString(text) {
		done.Notes = append(done.Notes, "Bytes of "+name+" that are not UTF-8 text were replaced.")
	}
	text = l.secrets.Mask(text)
	if len(output.Bytes) <= l.limits.Output {
		return stream{text: text}
	}
	end := min(len(text), l.limits.Output)
	if output.Dropped > 0 {
		end = max(0, min(end, len(text)-overread+utf8.UTFMax))
	}
	for back := 1; back < utf8.UTFMax && 0 < end && end < len(text) && !utf8.RuneStart(text[end]); back++ {
		end--
	}
	return stream{text[:end], output.Dropped + int64(len(text)-end)}
}

// marked is the text with any cut said first, as clients shorten long results from the end.
func (s stream) marked() string {
	if s.dropped == 0 {
		return s.text
	}
	return fmt.Sprintf("[truncated: these are the first %d bytes, and %d more were dropped (limits.output)]\n%s", len(s.text), s.dropped, s.text)
}

// preview shows a command as a shell would read it, with secrets by name.
func (l *launcher) preview(command exec.Command, stdin string) string {
	lines := []string{shellWords(command.Argv), "cwd: " + command.Dir}
	for _, v := range l.env {
		lines = append(lines, "env: "+v.name+"="+v.value.String())
	}
	if stdin != "" {
		lines = append(lines, "stdin: "+string(value.AppendString(nil, stdin)))
	}
	if l.sandbox != nil {
		lines = append(lines, "sandbox: "+strings.Join(l.roots, ", "))
	}
	return strings.Join(lines, "\n")
}

func shellWords(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		switch {
		case strings.ContainsFunc(word, unicode.IsControl):
			// A line break must not pass for the next line of a preview.
			words[i] = string(value.AppendString(nil, word))
		case word == "" || strings.ContainsAny(word, " '\"\\$`&|;<>()[]{}*?#~!"):
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
