package script

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/pattern"
)

const entryName = "<mcptool>"

// Bundle compiles the TypeScript or JavaScript tool at path with what it imports from its own
// folder tree. Errors name files relative to base, and are *Error values, joined. A text in unsaved,
// by absolute path, stands in for that file. Also after an error, files lists the paths whose
// change or creation calls for a new bundle.
func Bundle(base, path string, unsaved map[string][]byte) (program *Program, files []string, err error) {
	b := &bundler{base: base, entry: path, root: filepath.Dir(path), unsaved: unsaved}
	result := api.Build(api.BuildOptions{
		AbsWorkingDir: base,
		Stdin:         &api.StdinOptions{Sourcefile: entryName, Contents: `import tool from "` + entryName + `"; __exported = tool`},
		Outfile:       "bundle.js",
		Bundle:        true,
		// A module with no imports left is a valid function body, top-level await included.
		Format:           api.FormatESModule,
		Banner:           map[string]string{"js": `(async function (__exported) { "use strict";`},
		Footer:           map[string]string{"js": `return __exported })`},
		Supported:        map[string]bool{"import-meta": false},
		Target:           api.ES2022,
		Platform:         api.PlatformNeutral,
		MainFields:       []string{"module", "main"},
		PreserveSymlinks: true,
		TsconfigRaw:      "{}",
		LegalComments:    api.LegalCommentsNone,
		Sourcemap:        api.SourceMapExternal,
		SourcesContent:   api.SourcesContentExclude,
		Plugins: []api.Plugin{{Name: "mcptool", Setup: func(build api.PluginBuild) {
			build.OnResolve(api.OnResolveOptions{Filter: ".*"}, b.resolve)
			build.OnLoad(api.OnLoadOptions{Filter: ".*"}, b.load)
		}}},
	})
	if len(result.Errors) > 0 {
		b.files = append(b.files, b.wanted...)
	}
	slices.Sort(b.files)
	files = slices.Compact(b.files)
	if len(result.Errors) > 0 {
		return nil, files, b.explain(result.Errors)
	}
	program = &Program{mode: modeTool, file: b.name(path), Shadows: b.shadows}
	for _, output := range result.OutputFiles {
		if strings.HasSuffix(output.Path, ".map") {
			program.sourceMap = output.Contents
		} else {
			program.source = output.Contents
		}
	}
	sum := sha256.Sum256(program.source)
	program.Hash = hex.EncodeToString(sum[:])
	return program, files, nil
}

type bundler struct {
	base, entry, root string
	unsaved           map[string][]byte

	mu      sync.Mutex // esbuild resolves and loads in parallel
	files   []string
	wanted  []string // where an import might have been found
	shadows []string
}

func (b *bundler) note(list *[]string, paths ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, paths...)
}

func (b *bundler) name(path string) string {
	if relative, err := filepath.Rel(b.base, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

func within(root, path string) bool {
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative)
}

var errOutside = errors.New("a script imports only from its own folder and the folders below it")

// When resolve returns no path, esbuild resolves the import itself.
func (b *bundler) resolve(args api.OnResolveArgs) (api.OnResolveResult, error) {
	switch {
	case args.Path == entryName:
		return api.OnResolveResult{Path: b.entry}, nil
	case args.Path == "mcptool" || args.Path == "instant-mcp":
		return api.OnResolveResult{Path: "mcptool", Namespace: "sdk"}, nil
	case filepath.IsAbs(args.Path) || strings.HasPrefix(args.Path, "."):
		path := args.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(args.ResolveDir, path)
		}
		if !within(b.root, path) {
			return api.OnResolveResult{}, errOutside
		}
		candidates := []string{path, path + ".ts", path + ".js"} // in the order that esbuild tries them
		b.note(&b.wanted, candidates...)
		b.noteShadows(candidates)
	case strings.Contains(args.Path, ":") || strings.HasPrefix(args.Path, "//"):
		return api.OnResolveResult{}, fmt.Errorf("cannot import %q: %s", args.Path, noModules)
	}
	return api.OnResolveResult{}, nil
}

func (b *bundler) noteShadows(candidates []string) {
	for _, path := range candidates {
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() {
			return
		}
		if loader, _ := loaderOf(path); err != nil && loader != api.LoaderNone {
			b.note(&b.shadows, path)
		}
	}
}

const noModules = `a script has no Node.js modules or network, only "mcptool" and the files in its own folder`

func (b *bundler) load(args api.OnLoadArgs) (api.OnLoadResult, error) {
	if args.Namespace == "sdk" {
		source := "export const defineTool = (tool) => tool"
		return api.OnLoadResult{Contents: &source}, nil
	}
	if !within(b.root, args.Path) {
		return api.OnLoadResult{}, errOutside
	}
	b.note(&b.files, args.Path)
	data, err := b.read(args.Path)
	if err != nil {
		return api.OnLoadResult{}, err
	}
	source, err := config.DecodeText(data)
	if err != nil || !utf8.ValidString(source) || strings.ContainsRune(source, 0) {
		return api.OnLoadResult{}, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", b.name(args.Path))
	}
	loader, isCode := loaderOf(args.Path)
	if loader == api.LoaderNone {
		return api.OnLoadResult{}, fmt.Errorf("%s is neither code (.ts, .js), .json nor text (.txt, .md, .csv, .html, .sql)", b.name(args.Path))
	}
	// Two kinds of import make esbuild read the disk without asking this plugin, which could reach outside the folder.
	if isCode && importsByPattern(source, loader) {
		return api.OnLoadResult{}, fmt.Errorf("%s computes the path of an import: write each path out", b.name(args.Path))
	}
	if isCode && strings.Contains(source, "sourceMappingURL") {
		source += "\n//# sourceMappingURL=data:application/json,{}" // only the last one counts
	}
	return api.OnLoadResult{Contents: &source, Loader: loader, ResolveDir: filepath.Dir(args.Path)}, nil
}

func loaderOf(path string) (loader api.Loader, isCode bool) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ts", ".mts", ".cts":
		return api.LoaderTS, true
	case ".js", ".mjs", ".cjs":
		return api.LoaderJS, true
	case ".json":
		return api.LoaderJSON, false
	case ".txt", ".md", ".csv", ".html", ".sql":
		return api.LoaderText, false
	}
	return api.LoaderNone, false
}

var (
	mayImportLate = pattern.Lazy(`\brequire\b|\bimport\s*[(/.]|\\u`)
	patternImport = pattern.Lazy(`\b(import|require)[.\w]*\(+("\.[^"]*"\)*\+|'\.[^']*'\)*\+|` + "`\\.[^`]*(\\$\\{|`\\)*\\+))")
)

// importsByPattern finds import("./" + name), for which esbuild would search whole folders.
// It looks at esbuild's own printing of the source, which has no comments or needless escapes.
func importsByPattern(source string, loader api.Loader) bool {
	return mayImportLate().MatchString(source) &&
		patternImport().Match(api.Transform(source, api.TransformOptions{Loader: loader, MinifyWhitespace: true}).Code)
}

func (b *bundler) read(path string) ([]byte, error) {
	if data, ok := b.unsaved[path]; ok {
		return data, nil
	}
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("no such file")
	} else if err != nil {
		return nil, err
	}
	// The file names the script itself, which may be a link to anywhere.
	if root, err := filepath.EvalSymlinks(b.root); path != b.entry && (err != nil || !within(root, target)) {
		return nil, errOutside
	}
	if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", b.name(path))
	}
	return config.ReadFile(target)
}

func (b *bundler) explain(messages []api.Message) error {
	var all []error
	for _, message := range messages {
		failure := &Error{Message: message.Text, File: b.name(b.entry)}
		if at := message.Location; at != nil && at.File != entryName {
			failure.File, failure.Line = at.File, at.Line
			failure.Column = utf8.RuneCountInString(at.LineText[:min(at.Column, len(at.LineText))]) + 1
		} else if strings.HasPrefix(message.Text, "No matching export") {
			failure.Message = "the script has no default export: write export default defineTool({ handler() { ... } })"
		}
		if quoted, ok := strings.CutPrefix(message.Text, "Could not resolve "); ok {
			if path, err := strconv.Unquote(quoted); err == nil && !strings.HasPrefix(path, ".") {
				failure.Message = fmt.Sprintf("cannot import %s: %s", quoted, noModules)
			}
		}
		all = append(all, failure)
	}
	return errors.Join(all...)
}
