package compile

import (
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/kinds/api"
	"github.com/mcptool/mcptool/internal/kinds/command"
	"github.com/mcptool/mcptool/internal/kinds/expr"
	"github.com/mcptool/mcptool/internal/kinds/mock"
	"github.com/mcptool/mcptool/internal/kinds/script"
	"github.com/mcptool/mcptool/internal/kinds/sql"
	"github.com/mcptool/mcptool/internal/kinds/ssm"
	"github.com/mcptool/mcptool/internal/tool"
)

// toolKinds has a line for each kind of tool, which hands its package what that needs.
var toolKinds = []struct {
	tool.Kind
	key         interface{ AddToFormat() }
	newCompiler func(*compiler) kinds.Compiler
}{
	{expr.Kind, expr.Key, func(c *compiler) kinds.Compiler { return expr.New(c.Report) }},
	{mock.Kind, mock.Key, func(c *compiler) kinds.Compiler { return mock.New(c.Build) }},
	{command.Kind, command.Key, func(c *compiler) kinds.Compiler { return c.commands }},
	{api.Kind, api.Key, func(c *compiler) kinds.Compiler { return api.New(c.Build, c.commands.OpenReadable) }},
	{sql.Kind, sql.Key, func(c *compiler) kinds.Compiler { return sql.New(c.Build, c.tables) }},
	{script.Kind, script.Key, func(c *compiler) kinds.Compiler { return script.New(c.Build, c.workers, c.tables.DB, c.overlay) }},
	{ssm.Kind, ssm.Key, func(c *compiler) kinds.Compiler { return ssm.New(c.Build) }},
}

func init() {
	for _, k := range toolKinds {
		k.key.AddToFormat()
	}
}

// kindsIn returns the kinds that a declaration names. More than one is a mistake.
func kindsIn(declared *config.Node) (named []tool.Kind) {
	for _, k := range toolKinds {
		if declared.Get(k.Name) != nil {
			named = append(named, k.Kind)
		}
	}
	return named
}

// HostKind returns the name of a kind in a tool's declaration that can touch the host, or "".
func HostKind(declared *config.Tool) string {
	for _, k := range kindsIn(declared.Node) {
		if !k.Contained {
			return k.Name
		}
	}
	return ""
}

// A kind is a tool.Kind that is ready to compile the declarations of this file.
type kind struct {
	tool.Kind
	compile func(*tool.Tool, *config.Action)
}

// prepareKinds returns the compilers that have checks left for the end.
func (c *compiler) prepareKinds() (finishers []kinds.Finisher) {
	for _, k := range toolKinds {
		made := k.newCompiler(c)
		c.kinds = append(c.kinds, kind{k.Kind, made.Compile})
		if finisher, ok := made.(kinds.Finisher); ok {
			finishers = append(finishers, finisher)
		}
	}
	return finishers
}

// oneKind finds the kind that a declaration names, among a tool's and more. It reports none, or two.
func (c *compiler) oneKind(t *tool.Tool, name config.String, decl config.Decl, more []kind) (chosen kind, usable bool) {
	choices := append(more, c.kinds...)
	for _, k := range choices {
		switch node := decl.Node.Get(k.Name); {
		case node == nil:
		case chosen.Name != "":
			c.Report.Errorf(node.Pos, "the %s %q has two kinds, %s and %s", t.Class, t.Name, chosen.Name, k.Name).Fix("keep one")
		default:
			chosen, usable = k, node.Kind != config.Invalid && (!node.IsNull() || !decl.Flawed)
		}
	}
	if chosen.Name == "" && !decl.Flawed {
		var keys []string
		for _, k := range choices {
			keys = append(keys, k.Name)
		}
		c.Report.Errorf(name.Pos, "the %s %q does not say what it does", t.Class, t.Name).Fix("add one of %s", strings.Join(keys, ", "))
	}
	return chosen, usable
}
