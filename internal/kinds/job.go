package kinds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// A job is how one tool runs its commands.
type job struct {
	owner *tool.Tool
	env   []variable
	// sandbox is nil for commands that run unconfined.
	sandbox func() *exec.Sandbox
	roots   []string
}

type variable struct {
	name  string
	value secret.Text
}

func (e *Env) newJob(t *tool.Tool, env config.Map[config.String]) *job {
	t.External, t.Hints = true, tool.Hints{ReadOnly: new(false), OpenWorld: new(true)}
	j := &job{owner: t}
	for _, entry := range env {
		if name := entry.Name.Value; name == "" || strings.ContainsAny(name, "=\x00") {
			e.Report.Errorf(entry.Name.Pos, "%q cannot name a variable", name).Fix("write NAME: value")
		}
		if strings.Contains(entry.Value.Value, "{{") {
			e.Report.Warnf(entry.Value.Pos, "env takes no templates, so this is passed as written").Fix("pass a caller's value as an argument, or on stdin")
		}
		j.env = append(j.env, variable{entry.Name.Value, e.Secret(entry.Value)})
	}
	return j
}

func (e *Env) environment(j *job) ([]string, error) {
	pairs := make([]string, len(j.env))
	for i, v := range j.env {
		resolved, err := e.Secrets.Resolve(v.value)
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

func (e *Env) runJob(ctx context.Context, j *job, command exec.Command, stdin string) (finished, error) {
	running := &e.commands.shared.running
	defer running.Add(-1)
	if running.Add(1) > int64(e.Limits.Processes) {
		return finished{}, tool.Errorf(tool.RateLimited, "the limit of %d commands at once is reached (limits.processes): retry when one has ended", e.Limits.Processes)
	}
	options := exec.RunOptions{Stdin: stdin, MaxOutput: e.Limits.Output + overread}
	if j.sandbox != nil {
		options.Sandbox = j.sandbox()
	}
	result, err := exec.Run(ctx, command, options)
	if errors.Is(err, exec.ErrNoSandbox) {
		return finished{}, tool.Errorf(tool.Refused, "%v", e.explainNoSandbox(j, err))
	}
	done := finished{Result: result}
	done.stdout, done.stderr = e.stream(&done, "stdout", result.Stdout), e.stream(&done, "stderr", result.Stderr)
	return done, err
}

func (e *Env) stream(done *finished, name string, output exec.Output) stream {
	text, err := config.DecodeText(output.Bytes)
	if err != nil || !utf8.ValidString(text) {
		done.Notes = append(done.Notes, "Bytes of "+name+" that are not UTF-8 text were replaced.")
	}
	text = e.Secrets.Mask(text)
	if len(output.Bytes) <= e.Limits.Output {
		return stream{text: text}
	}
	end := min(len(text), e.Limits.Output)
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
func (j *job) preview(command exec.Command, stdin string) string {
	lines := []string{shellWords(command.Argv), "cwd: " + command.Dir}
	for _, v := range j.env {
		lines = append(lines, "env: "+v.name+"="+v.value.String())
	}
	if stdin != "" {
		lines = append(lines, "stdin: "+string(value.AppendString(nil, stdin)))
	}
	if j.sandbox != nil {
		lines = append(lines, "sandbox: "+strings.Join(j.roots, ", "))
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
