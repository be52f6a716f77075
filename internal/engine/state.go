package engine

import (
	"maps"
	"reflect"
)

// restart applies the start values that an edit changed. The others keep their present value.
func (e *Engine) restart(state, before, after map[string]any) map[string]any {
	next := make(map[string]any, len(state)+len(after))
	maps.Copy(next, state)
	for key := range before {
		if _, kept := after[key]; !kept {
			delete(next, key)
		}
	}
	for key, start := range after {
		if old, had := before[key]; !had || !reflect.DeepEqual(old, start) {
			next[key] = start
		}
	}
	for key := range e.options.State {
		if present, ok := state[key]; ok {
			next[key] = present
		}
	}
	return next
}

// SetState merges plain values into the state, and returns all of it. A nil value removes its key.
func (e *Engine) SetState(values map[string]any) (state map[string]any) {
	e.change(func(s *Snapshot) {
		s.State = overlay(s.State, values)
		state = s.State
	})
	return state
}

func overlay(state, values map[string]any) map[string]any {
	merged := make(map[string]any, len(state)+len(values))
	maps.Copy(merged, state)
	for key, v := range values {
		merged[key] = v
		if v == nil {
			delete(merged, key)
		}
	}
	return merged
}
