package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/mcptool/mcptool/internal/pattern"
)

// ParseServers reads a client's JSON as upstreams with all their tools. Keys that only the
// client understands are ignored. The upstreams have no positions, which belong to tools.yaml.
func ParseServers(location Location, data []byte) (Map[*Upstream], *Report) {
	text, err := DecodeText(data)
	report := &Report{name: location.Name}
	if err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("it is empty")
	}
	if values, depth := measureCommentedJSON(text); values > MaxValues {
		reportTooManyValues(report)
		return nil, report
	} else if depth > maxNesting {
		report.Errorf(Pos{}, "the file is nested more than %d deep", maxNesting)
		return nil, report
	}
	var standard []byte
	if err == nil {
		// Comments become spaces, so positions stay right. The report quotes no line, as one may hold a secret.
		standard, err = hujson.Standardize([]byte(text + "\n"))
	}
	if err != nil {
		report.Errorf(Pos{}, "the file is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
		return nil, report
	}
	root := parseJSON(string(standard), report)
	if root == nil {
		return nil, report
	}
	servers := cmp.Or(root.Get("mcpServers"), root.Get("servers"), root.Get("mcp").Get("servers"), root)
	if !servers.Expect(Mapping, "servers by name", report) {
		return nil, report
	}
	var upstreams Map[*Upstream]
	for _, pair := range servers.Pairs {
		if upstream := (serverReader{location, report}).server(pair); upstream != nil {
			upstreams = append(upstreams, Entry[*Upstream]{String{Value: pair.Key.Text}, upstream})
		}
	}
	if len(upstreams) == 0 && report.Errors() == 0 {
		report.Errorf(servers.Pos, "there is no server to connect to").Fix(`write {"mcpServers": {"NAME": {"command": "...", "args": []}}}`)
	}
	return upstreams, report
}

type serverReader struct {
	location Location
	report   *Report
}

func (r serverReader) server(pair Pair) *Upstream {
	n := pair.Value
	if isExtension(pair.Key.Text) || n.Get("disabled").Value() == true || n.Get("enabled").Value() == false {
		return nil
	}
	command, url := n.Get("command"), cmp.Or(n.Get("url"), n.Get("httpUrl"), n.Get("serverUrl"))
	if command.IsNull() == url.IsNull() {
		r.report.Errorf(pair.Key.Pos, "the server %q needs either a command or a url", pair.Key.Text)
		return nil
	}
	if envFile := n.Get("envFile"); !envFile.IsNull() {
		r.report.Warnf(envFile.Pos, "envFile is not read").Fix("put the variables in env")
	}
	u := &Upstream{Tools: r.list(n.Get("includeTools"))}
	if u.Tools == nil {
		u.Tools = []String{{Value: "*"}}
	}
	all := []String{{Value: "*"}}
	u.Prompts, u.Resources, u.Skills, u.Asks = all, all, all, []String{{Value: "elicitation"}, {Value: "sampling"}, {Value: "roots"}}
	u.Except = Strings(slices.Concat(r.list(n.Get("excludeTools")), r.list(n.Get("disabledTools"))))
	u.Timeout.Value = r.timeout(n)
	if command.IsNull() {
		u.URL, u.Headers = r.text(url), r.mapping(n.Get("headers"))
		return u
	}
	u.Command = append([]String{r.text(command)}, r.list(n.Get("args"))...)
	u.Env, u.Cwd = r.mapping(n.Get("env")), r.text(n.Get("cwd"))
	if r.servesThisFile(Strings(u.Command)) {
		return nil
	}
	return u
}

// timeout reads an entry's limit on a call, or returns 0. Most clients count it in milliseconds. Cline and
// Roo Code, whose entries are known by their lists of approved tools, count seconds up to an hour.
func (r serverReader) timeout(entry *Node) time.Duration {
	n := entry.Get("timeout")
	if n.IsNull() {
		return 0
	}
	text := n.Text
	if count, err := strconv.ParseFloat(text, 64); err == nil {
		approves := entry.Get("autoApprove") != nil || entry.Get("alwaysAllow") != nil
		text = strconv.FormatFloat(count, 'f', -1, 64) + "ms"
		if count < 1000 || approves && count <= 3600 {
			text = strings.TrimSuffix(text, "ms") + "s"
		}
	}
	timeout, err := ParseDuration(text)
	if err != nil || timeout <= 0 {
		r.report.Warnf(n.Pos, "this timeout is ignored").Fix("write a number of milliseconds, such as 600000")
		return 0
	}
	return timeout
}

// servesThisFile picks out the gateway's own entry, which would start it again without end.
func (r serverReader) servesThisFile(argv []string) bool {
	for i, argument := range argv {
		path, joined := strings.CutPrefix(argument, "--servers=")
		if joined || i > 0 && argv[i-1] == "--servers" {
			named, _ := os.Stat(ExpandHome(path))
			this, _ := os.Stat(r.location.Path)
			return os.SameFile(named, this)
		}
	}
	return false
}

func (r serverReader) list(n *Node) (items []String) {
	if n.IsNull() || !n.Expect(List, "a list", r.report) {
		return nil
	}
	items = []String{}
	for _, item := range n.Items {
		items = append(items, r.text(item))
	}
	return items
}

func (r serverReader) mapping(n *Node) (entries Map[String]) {
	if n.IsNull() || !n.Expect(Mapping, "names and their values", r.report) {
		return nil
	}
	for _, pair := range n.Pairs {
		if !pair.Value.IsNull() {
			entries = append(entries, Entry[String]{String{Value: pair.Key.Text}, r.text(pair.Value)})
		}
	}
	return entries
}

var variable = pattern.Lazy(`\$\{(?:input:([^}]+)|(?:env:)?([A-Za-z_][\w.-]*)(:-[^}]*)?)\}`)

var notAlphanumeric = pattern.Lazy(`[^A-Za-z0-9]`)

// text turns the clients' variables into secrets. One that names a path, such as ${HOME}, is
// written out instead, or that path would be masked in every result.
func (r serverReader) text(n *Node) String {
	if n.IsNull() {
		return String{}
	}
	if n.Kind != Scalar {
		r.report.Errorf(n.Pos, "expected a string, got %s", n.describe())
	}
	return String{Value: variable().ReplaceAllStringFunc(n.Text, func(reference string) string {
		match := variable().FindStringSubmatch(reference)
		input, name, fallback := match[1], match[2], match[3]
		if input != "" {
			name = "MCPTOOL_INPUT_" + strings.ToUpper(notAlphanumeric().ReplaceAllString(input, "_"))
		}
		set := os.Getenv(name)
		switch {
		case input != "" && set == "":
			r.report.Warnf(n.Pos, "only the editor can ask for %s, so this server cannot start", reference).Fix("set %s in the environment", name)
		case name == "userHome":
			return ExpandHome("~")
		case name == "workspaceFolder" && strings.HasPrefix(filepath.Base(r.location.Dir), "."):
			return filepath.Dir(r.location.Dir)
		case name == "workspaceFolder":
			return r.location.Dir
		case set == "" && fallback != "":
			return strings.TrimPrefix(fallback, ":-")
		case filepath.IsAbs(set):
			if _, err := os.Stat(set); err == nil {
				return set
			}
		}
		return "${env:" + name + "}"
	})}
}
