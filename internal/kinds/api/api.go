// Package api is the kind of tool that makes one request of an HTTP API.
package api

import (
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/credential"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/request"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/tool"
)

// Kind is declared with the key http.
var Kind = tool.Kind{Name: "http", Enveloped: true}

type compiler struct {
	*kinds.Build
	apis map[string]*api
	open Opener
	// incomplete is set when a mistake hides some tool's arguments.
	incomplete bool
}

// An api is what the tools of one entry of apis: share.
type api struct {
	*config.API
	name           string
	base           string // "" if base_url is wrong
	headers, query []request.Fixed
	limiters       []*tool.Limiter
	signIn         *credential.Credential
	tools          []*tool.Tool // if it has a signIn

	arguments  []string        // of all its tools
	restricted map[string]bool // the keys of restrict that some argument has
}

// New returns the kind's compiler, having read the file's apis.
func New(b *kinds.Build, open Opener) kinds.Compiler {
	c := &compiler{Build: b, open: open, apis: make(map[string]*api, len(b.File.APIs))}
	for _, entry := range c.File.APIs {
		declared := entry.Value
		a := &api{API: declared, name: entry.Name.Value, headers: c.fixedHeaders(declared.Headers), restricted: map[string]bool{}}
		c.apis[a.name] = a
		base := strings.TrimSpace(declared.BaseURL.Value)
		if isTemplate(base) {
			c.Report.Errorf(declared.BaseURL.Pos, "a base URL takes no template").Fix("put it in each request's path")
		} else if declared.BaseURL.Given() {
			if err := request.CheckBase(base); err != nil {
				c.Report.Errorf(declared.BaseURL.Pos, "%v", err)
			} else {
				a.base = strings.TrimRight(base, "/")
				c.fixedURL(declared.BaseURL)
			}
		}
		for _, parameter := range declared.Query {
			a.query = append(a.query, request.Fixed{Name: parameter.Name.Value, Value: c.fixedValue(parameter.Name.Value, parameter.Value)})
		}
		for _, rule := range declared.Restrict {
			c.CheckRestriction(rule, declared.Flawed)
		}
		a.limiters = c.Limiters("api "+a.name, declared.RateLimit)
		a.signIn = c.signIn(a)
	}
	return c
}

// Finish adds the tools for callers' own accounts, and reports each restriction that no tool is held to.
func (c *compiler) Finish() {
	for _, entry := range c.File.APIs {
		a := c.apis[entry.Name.Value]
		c.addAccountTools(a)
		for _, rule := range a.Restrict {
			if !a.restricted[rule.Name.Value] && !c.incomplete {
				slices.Sort(a.arguments)
				c.Report.Errorf(rule.Name.Pos, "no tool of the api %q has the argument %q, so this restricts nothing", a.name, rule.Name.Value).
					Fix("%s", phrase.Suggest(rule.Name.Value, slices.Compact(a.arguments)))
			}
		}
	}
}

// allowed returns the globs of each restriction that names the field.
func (a *api) allowed(field request.Field) (allowed [][]string) {
	a.arguments = append(a.arguments, field.Name)
	for _, rule := range a.Restrict {
		if key := rule.Name.Value; key == field.Name || key == field.Wire || field.Place == request.Header && strings.EqualFold(key, field.Wire) {
			a.restricted[key], allowed = true, append(allowed, config.Strings(rule.Value))
		}
	}
	return allowed
}

// shellVariable is a whole word in capitals, which OData's $filter and a password with a $ in it are not.
var shellVariable = pattern.Lazy(`(?:^|[\s=:/])\$([A-Z][A-Z0-9_]+)(?:$|[\s&@/;])`)

// fixedURL is fixedText for a base URL or a request line. Masking its origin would break the links that the API returns.
func (c *compiler) fixedURL(text config.String) {
	c.fixedText("", text)
	words := strings.Fields(text.Value)
	if start, _ := secret.Parse(words[len(words)-1]); c.Linting && len(start) > 0 && start[0].Env != "" && !secret.NamesCredential(start[0].Env) && !strings.Contains(start[0].Env, "HOOK") {
		c.SuggestSetting(start[0], text.Pos)
	}
}

// fixedText declares the secrets in a text that is sent as written, and warns of what only looks as if it were expanded.
func (c *compiler) fixedText(name string, text config.String) string {
	for _, part := range c.Secret(name, text) {
		if _, after, found := strings.Cut(part.Literal, "${"); found {
			inner, _, _ := strings.Cut(after, "}")
			c.Report.Warnf(text.Pos, "${%s} is sent as it is", inner).Fix("a secret is written ${env:%[1]s}, a setting ${var:%[1]s}, and an argument in a path {%[1]s}", inner)
		} else if found := shellVariable().FindStringSubmatch(part.Literal); found != nil {
			c.Report.Warnf(text.Pos, "$%s is sent as it is", found[1]).Fix("a secret is written ${env:%s}", found[1])
		} else if strings.Contains(part.Literal, "{{") {
			c.Report.Warnf(text.Pos, "templates are not expanded here, unless they read $caller or $state").Fix("declare an argument under query, header, body or form")
		}
	}
	return text.Value
}
