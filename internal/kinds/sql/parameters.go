package sql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// A parameter is a :name of a statement. It takes the argument of that name, unless it is bound.
type parameter struct {
	name  string
	bound *expression.Expr
}

type parameters []parameter

// parameters says where each name gets its value, and reports where the names, bind and the input differ.
func (c *compiler) parameters(t *tool.Tool, a *config.Action, names []string) (all parameters) {
	declared, open := Key.Of(a), kinds.Arguments(t).Open
	known := t.Input.Root.Names()
	for _, entry := range declared.Bind {
		name := entry.Name.Value
		known = append(known, name)
		if t.Input.Root.Property(name) != nil {
			c.Report.Errorf(entry.Name.Pos, "%q is both bound and an argument", name).Fix("remove it from the input, since the caller cannot set it")
		} else if !slices.Contains(names, name) {
			c.Report.Errorf(entry.Name.Pos, "the SQL does not use :%s, so binding it limits nothing", name).Fix("write :%s, outside quotes", name)
		}
	}
	for _, name := range names {
		source, isBound := declared.Bind.Get(name)
		switch {
		case isBound && source.Given():
			all = append(all, parameter{name, expression.Compile(source, expression.Scope{}, c.Report)})
		case isBound: // The loader has reported it.
		case open || t.Input.Root.Property(name) != nil:
			all = append(all, parameter{name: name})
		default:
			c.Report.Errorf(declared.Query.Pos, "the parameter :%s is not in the input", name).Fix("%s", phrase.Suggest(name, known))
		}
	}
	return all
}

// boundToCaller returns where a statement binds a parameter to $caller, if it does.
func boundToCaller(declared *SQL) config.Pos {
	for _, entry := range declared.Bind {
		if strings.Contains(entry.Value.Value, "$caller") {
			return entry.Name.Pos
		}
	}
	return config.Pos{}
}

// values never binds null, since a statement could take that for "no filter".
func (all parameters) values(ctx context.Context, call *tool.Call) (map[string]any, error) {
	args := make(map[string]any, len(all))
	for _, p := range all {
		if p.bound == nil {
			args[p.name] = call.Exact(p.name)
			continue
		}
		// The expression's own error could quote a value.
		v, err := p.bound.Eval(ctx, call.Vars())
		if err != nil || v == nil || p.bound.Lacks(call.Vars()) {
			return nil, tool.Refusal(tool.Refused, "this tool needs %s, which has no value for this call", p.bound.Source)
		}
		args[p.name] = v
	}
	return args, nil
}

// show gives a line for each parameter. A bound one is shown as its expression.
func (all parameters) show(ctx context.Context, call *tool.Call) (string, error) {
	args, err := all.values(ctx, call)
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	for _, p := range all {
		shown, err := value.Encode(args[p.name])
		if err != nil {
			return "", err
		}
		if p.bound != nil {
			shown = []byte(p.bound.Source)
		}
		lines.WriteString("\n  :" + p.name + " = " + string(shown))
	}
	return lines.String(), nil
}

// conceal takes the bound values out of a database's error, which quotes a value that it cannot use.
func (all parameters) conceal(err error, args map[string]any) error {
	message := err.Error()
	for _, p := range all {
		if p.bound == nil {
			continue
		}
		items, _ := args[p.name].([]any)
		for _, v := range append([]any{args[p.name]}, items...) {
			if text, _ := value.Text(v); text != "" {
				message = pattern.ReplaceWord(message, text, secret.Masked)
			}
		}
	}
	if message == err.Error() {
		return err
	}
	return errors.New(message)
}
