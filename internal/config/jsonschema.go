package config

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"github.com/mcptool/mcptool/internal/value"
)

// FieldTypes are the types that an entry of input: may have.
func FieldTypes() []string {
	return []string{"string", "integer", "number", "boolean", "array", "object", "null", "path", "file", "any"}
}

type schemaObject = map[string]any

// JSONSchema returns the JSON Schema of the file, for editors.
func JSONSchema() []byte {
	fieldType := schemaObject{"enum": FieldTypes()}
	definitions := schemaObject{
		"jsonSchema":  schemaObject{"type": "object"},
		"listEntry":   schemaObject{"type": "object"},
		"fields":      schemaObject{"type": []string{"object", "null"}, "additionalProperties": reference("field")},
		"queryFields": schemaObject{"type": []string{"object", "null"}, "additionalProperties": anyOf(reference("field"), schemaObject{"type": "string", "pattern": `\{\{`})},
		"field": anyOf(fieldType, schemaObject{"type": "object", "properties": schemaObject{
			"type":         anyOf(fieldType, schemaObject{"type": []string{"array", "null"}}),
			"description":  schemaObject{"description": "What the argument means, for the model."},
			"default":      schemaObject{"description": "Used when the caller gives none."},
			"optional":     schemaObject{"type": "boolean", "description": "The caller may leave it out."},
			"enum":         schemaObject{"type": "array", "description": "The only values allowed."},
			"within":       schemaObject{"description": "For type path or file: the folders that it must stay inside."},
			"as":           schemaObject{"description": "For http tools: its name on the wire."},
			"join":         schemaObject{"type": "string", "description": "For http tools: sends a list as one value, with this between its items."},
			"slash":        schemaObject{"enum": []any{true, false, "encode"}, "description": "For an http path value: it may hold a /, which encode sends as %2F."},
			"content_type": schemaObject{"type": "string", "description": "Under multipart or raw: the media type that it is sent with."},
			"items":        reference("field"),
			"properties":   reference("fields"),
		}}),
	}
	root := declarationSchema(reflect.TypeFor[File](), definitions)
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "mcptool's tools.yaml"
	root["patternProperties"] = schemaObject{`^(x-|\$schema$)`: schemaObject{}}
	root["definitions"] = definitions
	encoded, _ := json.MarshalIndent(root, "", "  ")
	return append(encoded, '\n')
}

func reference(name string) schemaObject { return schemaObject{"$ref": "#/definitions/" + name} }

func anyOf(choices ...schemaObject) schemaObject { return schemaObject{"anyOf": choices} }

func typeSchema(t reflect.Type, f field, definitions schemaObject) schemaObject {
	if s, ok := reflect.New(t).Interface().(scalar); ok {
		if choices := f.Tag.Get("enum"); choices != "" {
			return schemaObject{"enum": strings.Split(choices, ",")}
		}
		return s.jsonSchema()
	}
	switch {
	case t == reflect.TypeFor[*Node]():
		if shape := f.Tag.Get("shape"); shape != "" {
			return reference(shape)
		}
		return schemaObject{}
	case t.Kind() == reflect.Pointer:
		return typeSchema(t.Elem(), f, definitions)
	case t.Kind() == reflect.Struct:
		name := strings.TrimPrefix(t.String(), "config.") // Two kinds may give their types one name.
		if _, started := definitions[name]; !started {
			definitions[name] = nil
			definitions[name] = declarationSchema(t, definitions)
		}
		return reference(name)
	case isMap(t):
		return schemaObject{"type": []string{"object", "null"}, "additionalProperties": typeSchema(t.Elem().Field(1).Type, f, definitions)}
	}
	item := typeSchema(t.Elem(), f, definitions)
	list := schemaObject{"type": "array", "items": item}
	if f.list {
		return list
	}
	return anyOf(list, item)
}

func declarationSchema(t reflect.Type, definitions schemaObject) schemaObject {
	var properties value.Object
	var required []string
	var short schemaObject
	for _, f := range fieldsOf(t) {
		property := typeSchema(f.Type, f, definitions)
		if f.short {
			short = maps.Clone(property)
			if len(short) == 0 {
				short["not"] = schemaObject{"type": []string{"object", "array"}}
			}
		}
		property["description"] = f.Tag.Get("doc")
		properties = append(properties, value.Member{Key: f.key, Value: property})
		if f.required {
			required = append(required, f.key)
		}
	}
	schema := schemaObject{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	if required != nil {
		schema["type"], schema["required"] = "object", required
	}
	if short != nil {
		return anyOf(schema, short)
	}
	return schema
}
