package exec

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"
)

// maxNotes keeps a result short when a command is refused a thousand things.
const maxNotes = 5

// Output is what a command wrote to one stream: all of it in Head, or else its start and its end.
// A cut may fall inside a character.
type Output struct {
	Head, Tail []byte
	// Dropped counts the bytes between the two.
	Dropped int64
}

// A Report is what a command has written, and what the sandbox has to say of it.
type Report struct {
	Stdout, Stderr Output
	// Denial explains the sandbox when stderr suggests that it refused something.
	Denial string
	// Notes say what the sandbox refused or undid, for whoever asked for the command.
	Notes []string
}

// A Record gathers a Report while a command runs, in bounded memory. It is safe for concurrent use.
type Record struct {
	mu             sync.Mutex
	limit          int
	stdout, stderr Output
	latest         *Output
	notes          []string
	moreNotes      bool
	// explain gives the Denial for some stderr.
	explain func(stderr []byte) string
	news    chan struct{}
}

// NewRecord keeps at most limit bytes of each stream.
func NewRecord(limit int) *Record { return &Record{limit: limit, news: make(chan struct{})} }

// News is closed once there is something to take.
func (r *Record) News() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.news
}

func (r *Record) announce() {
	if !isClosed(r.news) {
		close(r.news)
	}
}

// A recorder writes to one stream of a Record.
type recorder struct {
	record *Record
	output *Output
}

func (w recorder) write(p []byte) {
	r, o := w.record, w.output
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.announce()
	room := min(len(p), max(0, r.limit-r.limit/2-len(o.Head)))
	o.Head, o.Tail = append(o.Head, p[:room]...), append(o.Tail, p[room:]...)
	// The tail is let grow, so that each byte is moved about once.
	if len(o.Tail) > r.limit {
		o.keepTail(r.limit / 2)
	}
	r.latest = o
}

func (o *Output) keepTail(size int) {
	if extra := len(o.Tail) - size; extra > 0 {
		o.Tail, o.Dropped = slices.Delete(o.Tail, 0, extra), o.Dropped+int64(extra)
	}
}

// Recent returns the whole lines among the last size bytes of the stream that was written last.
func (r *Record) Recent(size int) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.latest
	if o == nil {
		return ""
	}
	last := func(text []byte) []byte { return text[max(0, len(text)-size):] }
	recent := last(o.Tail)
	if o.Dropped == 0 {
		recent = last(slices.Concat(last(o.Head), recent))
	}
	if o.Dropped > 0 || len(recent) == size {
		_, recent, _ = bytes.Cut(recent, []byte("\n"))
	}
	return string(recent[:bytes.LastIndexByte(recent, '\n')+1])
}

func (r *Record) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch note := fmt.Sprintf(format, args...); {
	case slices.Contains(r.notes, note):
	case len(r.notes) < maxNotes:
		r.notes = append(r.notes, note)
		r.announce()
	default:
		r.moreNotes = true
	}
}

func (r *Record) explainWith(explain func(stderr []byte) string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.explain = explain
}

// Take returns what is new since the last time. While the command is
// still running, a character that it has only begun is left for the next.
func (r *Record) Take(running bool) Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := Report{Stdout: r.stdout.take(r.limit, running), Stderr: r.stderr.take(r.limit, running), Notes: r.notes}
	if r.moreNotes {
		report.Notes = append(report.Notes, "More was refused than is listed here.")
	}
	r.notes, r.moreNotes = nil, false
	if isClosed(r.news) {
		r.news = make(chan struct{})
	}
	if r.explain != nil && len(report.Stderr.Head) > 0 {
		report.Denial = r.explain(slices.Concat(report.Stderr.Head, report.Stderr.Tail))
	}
	return report
}

func (o *Output) take(limit int, running bool) Output {
	o.keepTail(limit / 2)
	taken := *o
	*o = Output{}
	last := &taken.Tail
	if taken.Dropped == 0 {
		taken = Output{Head: append(taken.Head, taken.Tail...)}
		last = &taken.Head
	}
	for back := 1; running && back < utf8.UTFMax && back <= len(*last); back++ {
		at := len(*last) - back
		if end := (*last)[at:]; utf8.RuneStart(end[0]) && !utf8.FullRune(end) {
			*last, o.Head = (*last)[:at], slices.Clone(end)
			break
		}
	}
	return taken
}
