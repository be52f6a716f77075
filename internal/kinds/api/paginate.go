package api

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/request"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/shared"
	"github.com/mcptool/mcptool/internal/tool"
)

const defaultMaxItems = 1000

// A way leads from one page to the next. It is named by its key under paginate.
type way string

const (
	byLink   way = "follow"
	byURL    way = "next"
	byCursor way = "cursor"
	byNumber way = "page"
	byOffset way = "offset"
)

// A pager is the paginate of one operation.
type pager struct {
	way way
	// place and parameter say where a cursor, a number or an offset goes.
	place     request.Place
	parameter string
	first     int
	maxItems  int

	next, more *query // either may be nil
	// items is nil if the list is at itemsPath, from where it is taken as the API wrote it.
	items       *query
	itemsPath   []string
	mayLackList bool

	// identity is all that a position depends on. A resume token stops working when it changes.
	identity  any
	store     *shared.Store // nil without replicas
	ephemeral bool
}

// counts reports whether mcptool works out the next page's number or offset. Only an empty page then shows the end.
func (p *pager) counts() bool { return p.way == byNumber || p.way == byOffset }

// readPaginate reads the way and its parameter, and adds the argument that goes on from an earlier call.
func (r *fieldReader) readPaginate() {
	d := r.declared.Paginate
	if d == nil || d.Flawed {
		return
	}
	p := &pager{way: byLink, store: r.Store, ephemeral: r.Ephemeral, maxItems: cmp.Or(d.MaxItems.Value, defaultMaxItems), identity: []any{r.Method, r.api.base, r.target, d.Node.Value()}}
	ways := slices.DeleteFunc([]way{byLink, byURL, byCursor, byNumber, byOffset}, func(w way) bool { return d.Node.Get(string(w)) == nil })
	if len(ways) > 0 {
		p.way = ways[0]
	}
	parameter := cmp.Or(d.Param, d.Page, d.Offset)
	switch {
	case len(ways) > 1:
		r.Report.Errorf(d.Pos, "paginate has both %s and %s", ways[0], ways[1]).Fix("keep one")
	case (p.way == byCursor) != d.Param.Given():
		r.Report.Errorf(d.Pos, "cursor and param go together").Fix("write cursor: $result.next_cursor, param: after")
	case d.In.Given() && !parameter.Given():
		r.Report.Errorf(d.In.Pos, "in is for cursor, page or offset")
	case d.FirstPage.Given() && (p.way != byNumber || d.FirstPage.Value != "0" && d.FirstPage.Value != "1"):
		r.Report.Errorf(d.FirstPage.Pos, "first_page is 0 or 1, and goes with page")
	case parameter.Given():
		r.readPageParameter(p, parameter)
	}
	if p.way == byNumber && d.FirstPage.Value != "0" {
		p.first = 1
	}
	if i := slices.IndexFunc(r.input, func(f *schema.Field) bool { return f.Name == resumeArgument }); i >= 0 {
		r.Report.Errorf(r.input[i].At, "paginate adds an argument called %q", resumeArgument).Fix("rename this one, and add as: %s", resumeArgument)
		return
	}
	resume := kinds.Field(resumeArgument, "string", "To get more: the resume of a truncated result, with the other arguments unchanged.", false)
	resume.At = d.Pos
	r.input, r.pager = append(r.input, resume), p
}

func (r *fieldReader) readPageParameter(p *pager, parameter config.String) {
	in := r.declared.Paginate.In
	p.place, p.parameter = request.Place(cmp.Or(in.Value, "query")), parameter.Value
	if hasMembers := r.Encoding == request.Body || r.Encoding == request.Form; hasMembers && (!in.Given() || p.place == request.Body) {
		p.place = r.Encoding
	} else if p.place == request.Body && r.Encoding == "" && !request.Safe(r.Method) {
		r.Encoding = request.Body
	} else if p.place == request.Body {
		r.Report.Errorf(in.Pos, "this request has no JSON body or form")
	}
	if p.parameter == "" || strings.HasPrefix(p.parameter, "$result") {
		r.Report.Errorf(parameter.Pos, "this is the name of a parameter of the request").Fix("for a value that the answer gives, use cursor and param")
		return
	}
	if p.place == request.Header {
		r.checkHeaderName(p.parameter, parameter.Pos)
	}
	// An argument may share the parameter. It then says where to start.
	switch field := r.pageArgument(p); {
	case field == nil:
		r.claim(wireNameOf(p.place, p.parameter), "paginate", parameter.Pos)
	case field.Allowed != nil:
		r.Report.Errorf(parameter.Pos, "%q is restricted, so paginate cannot change it", field.Name)
	}
}

// pageArgument returns the argument that is sent as the pager's parameter, or nil.
func (o *operation) pageArgument(p *pager) *request.Field {
	for i, f := range o.Fields {
		if wireNameOf(f.Place, f.Wire) == wireNameOf(p.place, p.parameter) {
			return &o.Fields[i]
		}
	}
	return nil
}

// readPageQueries compiles the expressions of paginate, once the tool's arguments are known.
func (r *reader) readPageQueries(t *tool.Tool) {
	d, p, scope := r.declared.Paginate, r.pager, kinds.Arguments(t)
	p.next, p.more = r.compileQuery(cmp.Or(d.Next, d.Cursor), scope), r.compileQuery(d.More, scope)
	items := r.compileQuery(d.Items, scope)
	if items == nil {
		return
	}
	var isPath bool
	p.itemsPath, p.mayLackList, isPath = items.ResultPath()
	if !isPath && p.counts() {
		r.Report.Errorf(d.Items.Pos, "with %s, the API's own items are counted, so this must be a member of $result", p.way).Fix("filter or reshape them in select")
	} else if !isPath {
		p.items = items
	}
}

// inExpressions reports whether select or paginate reads the argument.
func inExpressions(d *HTTP, name string) bool {
	sources := []config.String{d.Select}
	if p := d.Paginate; p != nil {
		sources = append(sources, p.Items, p.Next, p.Cursor, p.More)
	}
	return slices.ContainsFunc(sources, func(source config.String) bool { return expression.NamesIn(source.Value).HasArgument(name) })
}
