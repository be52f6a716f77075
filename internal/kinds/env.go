// Package kinds compiles the file's declarations into tools: one file for each kind, and the built-in tools.
package kinds

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/tool"
)

// Options are what the command line adds to the file. They stay the same across reloads.
type Options struct {
	Version     string
	DataDir     string // "" when there is none
	AuthEnabled bool
	// Linting is set when the file is only checked. What would merely disable a tool is then an error.
	Linting bool
	// Testing is set by mcptool test: tables are scratch ones.
	Testing bool
	Logger  *slog.Logger

	Scope   ScopeFlags
	Gateway GatewayFlags
}

// An Env is one compilation of the file, and then what its tools share. Compiling must not
// dial, spawn or write: lint and the editors compile files that are never served.
type Env struct {
	*Options
	File    *config.File
	Report  *config.Report
	Limits  config.Limits
	Secrets *secret.Vault
	Lease   *Lease
	// Overlay holds the unsaved contents of files that the file names, by absolute path.
	Overlay map[string][]byte
	// Changed tells the engine that a Source offers other tools now, or that a tool's Version has changed.
	// It works for the engine's whole life.
	Changed func()

	// Compile fills in the rest.
	Items   []*tool.Tool
	Sources []tool.Source
	Groups  []string // every group that something names
	// Watched are the files whose change reloads the file. Commands may not change them either.
	Watched []string
	// ReadOnly are further paths that commands may not change.
	ReadOnly []string
	// Hidden are the paths that nothing may reach: the data folder, the token store and secrets' files.
	Hidden []string
	// Notices are lines for the person who starts the server.
	Notices []string
	// OnLive run when this version is about to be served, OnReset before each tool's tests.
	OnLive, OnReset []func()

	commands commandEnv
	apis     apiEnv
	scripts  scriptEnv
	groups   map[string]bool
	begun    sync.Map // the sequences that tests have moved on
}

// Path resolves a path that the file names. It reports one that a file found by chance may not name.
func (e *Env) Path(path config.String) string {
	resolved := e.File.Location.Resolve(path.Value)
	if e.File.Location.Untrusted && !schema.InsideAny([]string{e.File.Location.Dir}, resolved) {
		e.NeedTrust(path.Pos, "a path outside its folder")
	}
	return resolved
}

// Watch is Path for a file that tools are made from.
func (e *Env) Watch(path config.String) string {
	resolved := e.Path(path)
	e.Watched = append(e.Watched, resolved)
	return resolved
}

// NeedTrust reports that the file uses what, if a client's working directory chose the file.
func (e *Env) NeedTrust(at config.Pos, what string) {
	if e.File.Location.Untrusted {
		e.Report.Errorf(at, "a file that serve --stdio only found in the working directory may not use %s", what).
			Fix("if you trust it, name it: --config %s", e.File.Location.Path)
	}
}

// Secret reads a string that may hold secrets. Resolve it at each use with e.Secrets.
func (e *Env) Secret(source config.String) secret.Text {
	text, err := secret.Parse(source.Value)
	if err != nil {
		e.Report.Errorf(source.Pos, "%v", err)
	}
	for i, part := range text {
		if !part.IsSecret() {
			continue
		}
		e.NeedTrust(source.Pos, "secrets")
		if part.File != "" {
			text[i].File = e.File.Location.Resolve(part.File)
			if !slices.Contains(e.Hidden, text[i].File) {
				e.Hidden = append(e.Hidden, text[i].File)
			}
		}
		// Masked from the start, in case another tool prints it before its own tool is called.
		e.OnLive = append(e.OnLive, func() { _, _ = e.Secrets.Resolve(text[i : i+1]) })
	}
	return text
}

// Fields reads a mapping like input:. With wire, its fields may have as, join and slash.
func (e *Env) Fields(node *config.Node, wire bool) []*schema.Field {
	return schema.Fields(node, schema.Options{Folders: e.folders, Wire: wire}, e.Report)
}

func (e *Env) folders(within []config.String) *schema.Folders {
	folders := &schema.Folders{Base: e.File.Location.Dir, Hidden: func() []string { return e.Hidden }}
	for _, folder := range within {
		folders.Within = append(folders.Within, e.Path(folder))
	}
	if len(within) == 0 {
		folders.Within = []string{folders.Base}
	}
	return folders
}
