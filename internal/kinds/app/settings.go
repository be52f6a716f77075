package app

import (
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds/content"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/value"
)

var (
	// A client writes these into a header, so they hold nothing that would end a directive.
	cspSource = pattern.Lazy(`^((https?|wss?)://(\*\.)?[A-Za-z0-9.-]+(:(\d+|\*))?(/[\w./~%@+-]*)?|blob:|data:)$`)
	// loaded finds the address of a script or a style sheet.
	loaded = pattern.Lazy(`(?i)<(?:script\s(?:[^>]*\s)?src|link\s(?:[^>]*\s)?rel=["']?stylesheet["']?\s(?:[^>]*\s)?href)=["']([\w./:@%?=&+~-]+)["']`)
)

// settings returns what a declaration says of its page, in the extension's form, or nil.
func (p *Pages) settings(declared *config.App) (settings value.Object) {
	add := func(key string, v any) { settings = append(settings, value.Member{Key: key, Value: v}) }
	if declared.CSP != nil {
		add("csp", p.csp(declared.CSP))
	}
	if len(declared.Permissions) > 0 {
		permissions := map[string]any{}
		for _, permission := range declared.Permissions {
			permissions[permission.Value] = value.Object{}
		}
		add("permissions", permissions)
	}
	if declared.Domain.Given() {
		add("domain", declared.Domain.Value)
	}
	if declared.PrefersBorder.Given() {
		add("prefersBorder", declared.PrefersBorder.Value)
	}
	modes := config.Strings(declared.DisplayModes)
	if len(modes) > 0 {
		add("availableDisplayModes", modes)
	}
	if mode := declared.DisplayMode; mode.Given() {
		add("preferredDisplayMode", mode.Value)
		if len(modes) > 0 && !slices.Contains(modes, mode.Value) {
			p.Report.Errorf(mode.Pos, "%s is not one of availableDisplayModes", mode.Value)
		}
	}
	return settings
}

func (p *Pages) csp(declared *config.CSP) map[string]any {
	csp := map[string]any{}
	for key, origins := range map[string][]config.String{
		"connectDomains": declared.Connect, "resourceDomains": declared.Resource, "frameDomains": declared.Frame, "baseUriDomains": declared.BaseURI,
	} {
		for _, origin := range origins {
			if !cspSource().MatchString(origin.Value) {
				p.Report.Errorf(origin.Pos, "%s is not an origin", value.Brief(origin.Value)).Fix("write https://api.example.com, or https://*.example.com")
			}
		}
		if len(origins) > 0 {
			csp[key] = config.Strings(origins)
		}
	}
	return csp
}

// warnOfUnloadable finds the usual causes of a blank page, of which a client says nothing.
func (p *Pages) warnOfUnloadable(shown *page) {
	hasOrigins := shown.settled != nil && shown.settled.CSP != nil && len(shown.settled.CSP.Resource) > 0
	hasBase := strings.Contains(shown.html, "<base ")
	for _, found := range loaded().FindAllStringSubmatch(shown.html, -1) {
		switch address := found[1]; {
		case !content.IsURL(address) && !hasBase:
			p.Report.Warnf(shown.written.Pos, "%s loads %s, but a client gets only the page", shown.Name, address).Fix("put its contents in the page")
		case strings.HasPrefix(address, "http") && !hasOrigins:
			p.Report.Warnf(shown.written.Pos, "%s loads %s, which a client will block", shown.Name, address).Fix("add its origin to csp.resourceDomains")
		}
	}
}
