package config

import (
	"fmt"
	"reflect"
	"slices"
)

// A KindKey is the key that says a tool is of one kind. Its value is read as a T, by the same tags as every declaration.
type KindKey[T any] struct{ Name, Doc string }

// Of returns the value of the key, or the zero T if the action is of another kind.
func (k KindKey[T]) Of(a *Action) (declared T) {
	for _, given := range a.Kinds {
		if given.key == k.Name {
			return *given.value.(*T)
		}
	}
	return declared
}

// AddToFormat makes the key known in tools, prompts and resources. It must come before any file is read.
func (k KindKey[T]) AddToFormat() {
	described := reflect.StructField{Type: reflect.TypeFor[T](), Tag: reflect.StructTag(fmt.Sprintf("doc:%q", "Kind: "+k.Doc))}
	kindFields = append(kindFields, field{StructField: described, key: k.Name})
}

var kindFields []field

// Kinds stands in a declaration for the key of every kind, and holds the values of those that are given.
type Kinds []kindValue

type kindValue struct {
	key   string
	value any // a *T
}

// kindFieldsAt returns the fields that a Kinds stands for.
func kindFieldsAt(index []int) []field {
	fields := slices.Clone(kindFields)
	for i := range fields {
		fields[i].Index = index
	}
	return fields
}

// placeIn returns where a declaration holds the field's value.
func (f field) placeIn(declaration reflect.Value) reflect.Value {
	place := declaration.FieldByIndex(f.Index)
	if kinds, ok := place.Addr().Interface().(*Kinds); ok {
		place = reflect.New(f.Type).Elem()
		*kinds = append(*kinds, kindValue{f.key, place.Addr().Interface()})
	}
	return place
}
