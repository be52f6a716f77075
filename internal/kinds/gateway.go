package kinds

import (
	"cmp"
	"strings"
	"time"

	"github.com/mcptool/mcptool/internal/config"
)

// GatewayFlags are the flags of upstreams and code mode.
type GatewayFlags struct {
	// URL is one remote server, whose Tools keep their names.
	URL     string
	Tools   []string
	Headers []string // each "Name: value"
	// Servers is the path of a client's JSON.
	Servers        string
	ConnectTimeout time.Duration // of URL and Servers
	CodeMode       string        // "gateway" or "remote", in place of the file's
}

// amendForGateway adds to the file what the flags declare.
func (e *Env) amendForGateway() {
	flags := &e.Gateway
	if flags.CodeMode != "" {
		e.File.Code = cmp.Or(e.File.Code, &config.Code{})
		e.File.Code.Mode.Value = flags.CodeMode
	}
	added := e.readServers(flags.Servers)
	if flags.URL != "" {
		added = append(added, config.Entry[*config.Upstream]{Name: config.String{Value: "upstream"}, Value: flags.upstream()})
	}
	for _, entry := range added {
		if taken, ok := e.File.Upstreams.Get(entry.Name.Value); ok {
			e.Report.Errorf(taken.Pos, "the command line adds another upstream named %q", entry.Name.Value).Fix("rename one")
			continue
		}
		entry.Value.ConnectTimeout.Value = flags.ConnectTimeout
		e.File.Upstreams = append(e.File.Upstreams, entry)
	}
}

func (flags *GatewayFlags) upstream() *config.Upstream {
	// A shell would expand ${env:NAME}, so flags may leave out the $.
	secrets := strings.NewReplacer("${env:", "${env:", "{env:", "${env:")
	u := &config.Upstream{URL: config.String{Value: secrets.Replace(flags.URL)}, Unprefixed: true}
	for _, glob := range flags.Tools {
		u.Tools = append(u.Tools, config.String{Value: glob})
	}
	for _, header := range flags.Headers {
		name, text, _ := strings.Cut(header, ":")
		u.Headers = append(u.Headers, config.Entry[config.String]{
			Name: config.String{Value: strings.TrimSpace(name)}, Value: config.String{Value: secrets.Replace(strings.TrimSpace(text))},
		})
	}
	return u
}

func (e *Env) readServers(path string) config.Map[*config.Upstream] {
	if path == "" {
		return nil
	}
	var data []byte
	location, err := config.Locate(path)
	if err == nil {
		// It is hidden as well because clients keep their keys in it.
		e.Watched, e.Hidden = append(e.Watched, location.Path), append(e.Hidden, location.Path)
		data, err = config.ReadFile(location.Path)
	}
	if err != nil {
		e.Report.Add(config.Problem{File: "--servers", Message: err.Error()})
		return nil
	}
	upstreams, report := config.ParseServers(location, data)
	for _, problem := range report.Problems() {
		e.Report.Add(*problem)
	}
	return upstreams
}

func (e *Env) addGateway() {
	var sources []*source
	for _, entry := range e.File.Upstreams {
		sources = append(sources, e.upstream(entry.Name, entry.Value))
	}
	for i, s := range sources {
		s.all = sources
		s.checkClaims(sources[:i])
		e.Sources = append(e.Sources, s)
	}
	switch code := e.File.Code; {
	case code == nil:
	case code.Mode.Value == "remote":
		e.addRemoteCode(code)
	default:
		e.addGatewayCode(code)
	}
}
