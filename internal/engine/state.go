package engine

import (
	"maps"
	"math"
	"reflect"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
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
// A change that would grow the state past its limit is refused whole.
func (e *Engine) SetState(values map[string]any) (state map[string]any, err error) {
	e.change(func(s *Snapshot) {
		merged := overlay(s.State, values)
		if size := encodedSize(merged); size > s.Limits.State && size > encodedSize(s.State) {
			err = tool.Errorf(tool.TooLarge, "the state would have %d bytes as JSON, past the limit of %d (limits.state raises it; larger data belongs in a table)", size, s.Limits.State)
		} else {
			s.State = merged
		}
		state = s.State
	})
	return state, err
}

func encodedSize(state map[string]any) int {
	encoded, err := value.Encode(state)
	if err != nil {
		return math.MaxInt
	}
	return len(encoded)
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
