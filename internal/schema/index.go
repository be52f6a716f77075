package schema

import (
	"slices"
	"sync"

	"github.com/mcptool/mcptool/internal/value"
)

// Up to maxUnindexed properties or choices, a search of the list is faster than a map.
const maxUnindexed = 16

// An index keeps the cost of a check in proportion to the value, however wide its schema is.
type index struct {
	places   map[string]int // of the properties, by name
	expected func() []int   // the places of those that are required or have a default
	choices  map[any]bool   // the enum's strings and numbers
}

func (f *Field) setProperties(fields []*Field) {
	f.Properties = fields
	if len(fields) <= maxUnindexed {
		return
	}
	f.index.places = make(map[string]int, len(fields))
	for i, field := range fields {
		f.index.places[field.Name] = i
	}
	f.index.expected = sync.OnceValue(func() (places []int) {
		for i, field := range fields {
			if field.Required || field.HasDefault {
				places = append(places, i)
			}
		}
		return places
	})
}

// Property returns the property of that name, or nil.
func (f *Field) Property(name string) *Field {
	place, found := f.index.places[name]
	if f.index.places == nil {
		place = slices.IndexFunc(f.Properties, func(property *Field) bool { return property.Name == name })
		found = place >= 0
	}
	if !found {
		return nil
	}
	return f.Properties[place]
}

// propertiesFor returns, in the order written, at least the properties that members has or should have.
func (f *Field) propertiesFor(members map[string]any) []*Field {
	if f.index.places == nil || len(f.Properties) <= 4*(len(members)+len(f.index.expected())) {
		return f.Properties
	}
	places := slices.Clone(f.index.expected())
	for name := range members {
		if place, declared := f.index.places[name]; declared {
			places = append(places, place)
		}
	}
	slices.Sort(places)
	var properties []*Field
	for _, place := range slices.Compact(places) {
		properties = append(properties, f.Properties[place])
	}
	return properties
}

func (f *Field) indexChoices() {
	if len(f.Enum) <= maxUnindexed {
		return
	}
	f.index.choices = make(map[any]bool, len(f.Enum))
	for _, choice := range f.Enum {
		f.index.choices[choiceKey(choice)] = true
	}
	delete(f.index.choices, nil)
}

func (f *Field) isChoice(v any) bool {
	return f.index.choices[choiceKey(v)] || slices.ContainsFunc(f.Enum, func(choice any) bool { return value.Equal(choice, v) })
}

// choiceKey returns nil for a value that is not indexed.
func choiceKey(v any) any {
	switch v.(type) {
	case string, int, float64:
		return v
	}
	return nil
}
