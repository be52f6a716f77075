// Package tool is the vocabulary of the call path: what can be called, a call, and its result.
package tool

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/schema"
)

// A Class is one of MCP's three lists.
type Class uint8

// The classes. Prompts and resources are tools whose result is presented differently.
const (
	Tools Class = iota
	Prompts
	Resources
)

// Classes lists them all.
var Classes = [...]Class{Tools, Prompts, Resources}

func (c Class) String() string { return [...]string{"tool", "prompt", "resource"}[c] }

// Group names with a meaning of their own.
const (
	DefaultGroup = "default"
	AllGroups    = "*" // the owner's view from the command line and the workbench
)

// DefaultTimeout applies to a Tool with no Timeout.
const DefaultTimeout = 30 * time.Second

// MaxURI bounds the bytes of a URI that is not listed.
const MaxURI = 8192

// A Tool is a definition and a way to run it. It does not change once it is served.
type Tool struct {
	Class Class
	Name  string

	Definition
	Visibility
	Controls
	Behaviour
	Origin

	publishOnce sync.Once
	published   json.RawMessage
	hashOnce    sync.Once
	hash        [32]byte
}

// A Definition is what clients are told of a tool.
type Definition struct {
	Title, Description string
	// Reword, if set, gives the title and description that one caller sees.
	Reword func(context.Context, expression.Vars) (title, description string)
	Hints  Hints
	// Input validates the arguments. Output, if set, validates the result.
	Input, Output *schema.Schema
	// Envelope is set when the result is {"coverage", "result"}. It gives the schema to publish
	// around Output's, which may be nil. Output and tests describe the inner result.
	Envelope func(inner json.RawMessage) json.RawMessage
	Icons    []mcp.Icon
	Meta     json.RawMessage // its _meta; see SetMeta
	// Verbatim, if set, is the tool's entry in its list, in place of one made from the fields above.
	Verbatim json.RawMessage

	URI         string // of a resource
	URITemplate *uritemplate.Template
	MIMEType    string
	// Skill is set on the SKILL.md of a skill, and returns its entry in skills/list.
	Skill func() json.RawMessage
}

// Visibility says for whom a tool exists.
type Visibility struct {
	Groups     []string
	EveryGroup bool
	When       *expression.Expr
	Disabled   bool
	Broken     error    // why it is not served, when the rest of the file is
	Aliases    []string // further names that calls may use
	// Internal keeps it from all but the file's own scripts.
	Internal bool
	// Conceals keeps the tools that lack it out of the listings that hold this one. They can still be called.
	Conceals bool
	// Unconcealed keeps it listed beside such a tool.
	Unconcealed bool
	// Unlisted keeps a resource out of the list, as another one leads to it.
	Unlisted bool
	// InApp is set for a tool that shows an app, or says whether apps may call it. AppOnly keeps it from the model.
	InApp, AppOnly bool
	// ShownBy, if set, takes the place of Groups and When: a page exists for whoever has one of these tools.
	ShownBy []*Tool
	// Admits, if set, narrows the URIs that URITemplate matches.
	Admits func(uri string) bool
}

// A Guard may refuse a call whose arguments are valid.
type Guard func(context.Context, *Call) error

// Controls are the steps that the engine takes around a run.
type Controls struct {
	// Guards run before the person is asked to confirm, and before any rate limit is spent.
	Guards  []Guard
	Confirm bool
	// ConfirmWhen, if set, narrows Confirm to the calls for which it is not false.
	ConfirmWhen *expression.Expr
	Cache       time.Duration
	Limiters    []*Limiter
	Timeout     time.Duration
	Task        TaskMode
	Unlogged    bool
	Confined    bool // the calls it makes may reach only tools that are Harmless
}

// A TaskMode says when a client that can follow tasks gets one.
type TaskMode uint8

// The modes. TaskRequired refuses an MCP client that cannot.
const (
	TaskIfSlow TaskMode = iota
	TaskAtOnce
	TaskRequired
)

// A RunFunc returns a string, a value that encodes as JSON, a json.RawMessage, or a *Result that is the caller's
// to change. An error that is not an *Error has the code Failed. It must return soon after ctx ends.
type RunFunc = func(context.Context, *Call) (any, error)

// A CompleteFunc returns the result of completion/complete for a prompt or a template.
type CompleteFunc = func(context.Context, *Call, *mcp.CompleteParams) (json.RawMessage, error)

// Behaviour is what a tool does.
type Behaviour struct {
	Run RunFunc
	// Preview says what Run would do, without doing it. Without one, the arguments are shown.
	Preview func(context.Context, *Call) (string, error)
	// DataVersion, if set, joins the cache's key: it changes when the data that Run reads does.
	DataVersion func(context.Context) string
	// Follow, if set, subscribes to a resource that is kept elsewhere, and returns how often it has changed.
	Follow func(context.Context, *Call) int
	// Complete, if set, takes the place of Input's choices.
	Complete CompleteFunc
	// HeldID, if set, names the argument with the ID of something in memory. Run runs on the replica that has it.
	HeldID string

	External    bool // it reaches a command, API, SSM, upstream or database
	Pure        bool // running it has no effect, and waits for nothing
	ForProgram  bool // a program reads its results, so they are sent whole at any size
	Faulty      bool // it is a mock that may fail with a Fault
	Interactive bool // it may ask the client something, itself or through the tools it calls
}

// An Origin says what a tool was made from. It is for the owner to see.
type Origin struct {
	Kind Kind
	Node *config.Node // its declaration, if it has one
	// Reach says in a line what the tool can touch: its argv, request, SQL or upstream.
	Reach string
	// Guest is set for a tool of a file from the workspace. It may call only other such tools, and set no state.
	Guest bool
	// Files are the absolute paths of the files that it is made from.
	Files []string
	// Dependencies are what else its results depend on, beside Node: an api's declaration, a script's code.
	Dependencies []any
}

// A Kind is one way to run a tool.
type Kind struct {
	Name string // "expr", "command", "upstream", "builtin" and so on
	// Contained is set for a kind that cannot touch the host.
	Contained bool
	// Definable is set for a kind that may have a definition: it makes no schema, and takes arguments that are not checked in full.
	Definable bool
	// Enveloped is set for a kind whose results follow a summary of their coverage.
	Enveloped bool
}

// The kinds that no key of a tool declares.
var (
	Builtin  = Kind{Name: "builtin"}
	Upstream = Kind{Name: "upstream"}
)

// Hints are MCP's annotations. nil says nothing.
type Hints struct {
	Title       string `json:"title,omitempty"`
	ReadOnly    *bool  `json:"readOnlyHint,omitempty"`
	Destructive *bool  `json:"destructiveHint,omitempty"`
	Idempotent  *bool  `json:"idempotentHint,omitempty"`
	OpenWorld   *bool  `json:"openWorldHint,omitempty"`
}

// SelfContained returns the hints of a tool that changes nothing and reaches nothing.
func SelfContained() Hints { return Hints{ReadOnly: new(true), OpenWorld: new(false)} }

// IsReadOnly reports whether the tool says that it changes nothing.
func (t *Tool) IsReadOnly() bool { return t.Hints.ReadOnly != nil && *t.Hints.ReadOnly }

// Harmless reports whether the tool cannot touch the host.
func (t *Tool) Harmless() bool { return t.Kind.Contained && !t.External }

// An Outage is an upstream that is down.
type Outage struct {
	Name string `json:"name"`
	Why  string `json:"error"`
	// StandIn is seen by those who would see the upstream's tools.
	StandIn *Tool `json:"-"`
}

// A Source supplies tools that the file does not list one by one, and that may change at any time.
type Source interface {
	// Tools returns what it offers now, of every class, without waiting. The same tools are the same pointers.
	Tools() []*Tool
	// Own returns what it offers in place of Tools to some callers, by their ID.
	Own() map[string][]*Tool
	// Outage says why it is down, in words for this caller, or returns nil.
	Outage(*Caller) *Outage
	// Renew begins to read again what it offers the caller, if that has expired or is not known. The channel is nil if
	// there is no need, and is otherwise closed soon: when that is done, or no longer worth waiting for.
	Renew(*Caller) <-chan struct{}
	// Start begins to connect, without waiting, unless it remembers its tools. It may be called many times.
	Start()
	// Wait starts the source and returns once Tools reflects its first attempt to connect, or ctx ends.
	// Given a name that cannot be one of its tools, it does nothing.
	Wait(ctx context.Context, name string)
	// Absent returns a stand-in for a tool that it may have but cannot list, whose Run connects or says why it cannot; or nil.
	Absent(name string) *Tool
	// NamesUnlogged reports whether a name, or code, may mean one of its tools that has log: false.
	NamesUnlogged(text string) bool
	// MayOffer reports whether the file allows it a prompt or a resource of this name, or given "", any to list.
	MayOffer(class Class, name string) bool
	// Linked returns the resource behind a link that one of its tools gave to the caller, or nil.
	Linked(caller *Caller, uri string) *Tool
	// Unlisted returns a resource that it may have without listing it, or nil.
	Unlisted(caller *Caller, uri string) *Tool
	// Instructions returns what it tells the caller's model, under its name, and the tools that this is about.
	Instructions(*Caller) (string, []*Tool)
}
