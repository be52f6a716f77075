package schema

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// A graph is the parts of one schema, and the references between them.
type graph struct {
	all      []*jsonschema.Schema
	named    map[string]*jsonschema.Schema // by each address that a reference can give
	bases    map[*jsonschema.Schema]*url.URL
	targets  map[reference]*jsonschema.Schema
	referred map[*jsonschema.Schema]bool
	ends     map[*jsonschema.Schema]bool // true once it is known not to loop, and false while it is being followed
	lastRef  string
}

// A reference is a $ref or a $dynamicRef.
type reference struct {
	from *jsonschema.Schema
	ref  string
}

func newGraph(root *jsonschema.Schema) *graph {
	g := &graph{
		named: map[string]*jsonschema.Schema{}, bases: map[*jsonschema.Schema]*url.URL{},
		targets: map[reference]*jsonschema.Schema{}, referred: map[*jsonschema.Schema]bool{}, ends: map[*jsonschema.Schema]bool{},
	}
	g.add(root, &url.URL{Path: "/"}, "")
	for _, s := range g.all {
		for _, ref := range refsOf(s) {
			if target, err := g.bases[s].Parse(ref); err == nil {
				part := g.named[address(target, target.Fragment)]
				g.targets[reference{s, ref}], g.referred[part] = part, true
			}
		}
	}
	return g
}

func refsOf(s *jsonschema.Schema) []string {
	return slices.DeleteFunc([]string{s.Ref, s.DynamicRef}, func(ref string) bool { return ref == "" })
}

func address(base *url.URL, fragment string) string {
	return base.Host + base.Path + base.Opaque + "#" + fragment
}

func (g *graph) add(s *jsonschema.Schema, base *url.URL, pointer string) {
	if s == nil {
		return
	}
	g.named[address(base, pointer)] = s
	if s.ID != "" {
		if id, err := base.Parse(s.ID); err == nil {
			g.named[address(id, id.Fragment)] = s
			if id.Fragment == "" {
				base, pointer = id, ""
			}
		}
	}
	for _, anchor := range []string{s.Anchor, s.DynamicAnchor} {
		if anchor != "" {
			g.named[address(base, anchor)] = s
		}
	}
	g.all, g.bases[s] = append(g.all, s), base
	for _, field := range subschemaFields() {
		switch part := reflect.ValueOf(s).Elem().Field(field.index).Interface().(type) {
		case *jsonschema.Schema:
			if part != nil {
				g.add(part, base, pointer+field.step)
			}
		case []*jsonschema.Schema:
			for i, item := range part {
				g.add(item, base, pointer+field.step+"/"+strconv.Itoa(i))
			}
		case map[string]*jsonschema.Schema:
			for name, member := range part {
				g.add(member, base, pointer+field.step+"/"+strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1"))
			}
		}
	}
}

type subschemaField struct {
	index int
	step  string // its keyword, as a step of a JSON pointer
}

var subschemaFields = sync.OnceValue(func() (fields []subschemaField) {
	untagged := map[string]string{"Items": "items", "ItemsArray": "items", "DependencySchemas": "dependencies"}
	for field := range reflect.TypeFor[jsonschema.Schema]().Fields() {
		if strings.HasSuffix(field.Type.String(), "*jsonschema.Schema") {
			keyword, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fields = append(fields, subschemaField{field.Index[0], "/" + cmp.Or(untagged[field.Name], keyword)})
		}
	}
	return fields
})

// loops reports whether checking a value against s can lead to checking the same value against s again.
func (g *graph) loops(s *jsonschema.Schema) bool {
	if ends, seen := g.ends[s]; seen || s == nil {
		return seen && !ends
	}
	g.ends[s] = false
	for _, ref := range refsOf(s) {
		g.lastRef = ref
		if g.loops(g.targets[reference{s, ref}]) {
			return true
		}
	}
	sameValue := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Not, s.If, s.Then, s.Else},
		slices.Collect(maps.Values(s.DependentSchemas)), slices.Collect(maps.Values(s.DependencySchemas)))
	g.ends[s] = !slices.ContainsFunc(sameValue, g.loops)
	return !g.ends[s]
}
