package command

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/value"
)

// overread is kept on each side of a cut until secrets are masked, since half a secret is not found.
const overread = 8 << 10

// finished is a command's result with its output as masked text.
type finished struct {
	exec.Result
	stdout, stderr stream
}

// A stream's text has a mark where bytes were dropped.
type stream struct {
	text    string
	dropped int64
}

func (l *launcher) finish(result exec.Result) finished {
	done := finished{Result: result}
	done.stdout, done.stderr = l.stream(&done, "stdout", result.Stdout), l.stream(&done, "stderr", result.Stderr)
	return done
}

// stream keeps the start and the end of output that is too long: the command's verdict is usually last.
func (l *launcher) stream(done *finished, name string, output exec.Output) stream {
	head, err := config.DecodeText(output.Head)
	head = l.secrets.Mask(head)
	s := stream{text: head}
	if limit := l.limits.Output; len(output.Head) > limit || output.Dropped > 0 {
		s = l.cut(head, output)
	}
	if err != nil || !utf8.ValidString(s.text) {
		done.Notes = append(done.Notes, "Bytes of "+name+" that are not UTF-8 text were replaced.")
	}
	return s
}

func (l *launcher) cut(head string, output exec.Output) stream {
	limit := l.limits.Output
	tail, total, margin := head, len(head), 0
	if output.Dropped > 0 {
		tail = l.secrets.Mask(decodeTail(output))
		total, margin = len(head)+len(tail), overread-utf8.UTFMax
	} else if total <= limit {
		return stream{text: head}
	}
	end := max(0, min(limit-limit/2, len(head)-margin))
	start := min(len(tail), max(len(tail)-limit/2, margin))
	for step := 1; step < utf8.UTFMax; step++ {
		if 0 < end && end < len(head) && !utf8.RuneStart(head[end]) {
			end--
		}
		if start < len(tail) && !utf8.RuneStart(tail[start]) {
			start++
		}
	}
	dropped := output.Dropped + int64(total-end-len(tail[start:]))
	return stream{fmt.Sprintf("%s\n[... %d bytes dropped ...]\n%s", head[:end], dropped, tail[start:]), dropped}
}

// decodeTail reads the end of the output in the encoding that its start announced.
func decodeTail(output exec.Output) string {
	if !bytes.HasPrefix(output.Head, []byte{0xff, 0xfe}) && !bytes.HasPrefix(output.Head, []byte{0xfe, 0xff}) {
		return string(output.Tail)
	}
	// What cannot be decoded is replaced.
	text, _ := config.DecodeText(slices.Concat(output.Head[:2], output.Tail[len(output.Tail)%2:]))
	return text
}

// marked is the text with any cut said first, as clients shorten long results.
func (s stream) marked() string {
	if s.dropped == 0 {
		return s.text
	}
	return fmt.Sprintf("[truncated: %d bytes were dropped from the middle (limits.output)]\n%s", s.dropped, s.text)
}

// explainDenial is for a result that shows stderr, to which the explanation refers.
func (f *finished) explainDenial() {
	if f.Denial != "" {
		f.Notes = append(f.Notes, f.Denial)
	}
}

// status is how the command ended, as run_command's tools say it.
func (f finished) status() value.Object {
	var exitCode, signal any
	if f.Signal != "" {
		signal = f.Signal
	} else if !f.TimedOut {
		exitCode = f.Code
	}
	return value.Object{
		{Key: "exitCode", Value: exitCode}, {Key: "signal", Value: signal},
		{Key: "durationMs", Value: int(f.Duration.Milliseconds())}, {Key: "timedOut", Value: f.TimedOut},
	}
}

// output comes last in a result, because clients cut long ones from the end.
func (f finished) output() value.Object {
	f.explainDenial()
	dropped := f.stdout.dropped + f.stderr.dropped
	if dropped > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%d bytes were dropped from the middle of the output.", dropped))
	}
	members := value.Object{{Key: "truncated", Value: dropped > 0}}
	if len(f.Notes) > 0 {
		members = append(members, value.Member{Key: "note", Value: strings.Join(f.Notes, " ")})
	}
	return append(members, value.Member{Key: "stderr", Value: f.stderr.text}, value.Member{Key: "stdout", Value: f.stdout.text})
}
