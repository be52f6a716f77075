// Package coverage puts a summary in front of a JSON result. Clients cut long
// results from the end, so the summary tells a model how much there was.
package coverage

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// Wrap returns {"coverage": {...}, "result": result} as compact JSON, keeping
// the result's key order and digits. truncated says that the source held more
// than result does. It fails only if result is not JSON.
func Wrap(result []byte, truncated bool, budget int) (json.RawMessage, error) {
	size, arrays := measure(result)

	head := make([]byte, 0, 256)
	head = append(head, `{"coverage":{"truncated":`...)
	head = strconv.AppendBool(head, truncated)
	head = append(head, `,"bytes":`...)
	head = strconv.AppendInt(head, int64(size), 10)
	head = append(head, `,"over_budget":`...)
	head = strconv.AppendBool(head, size > budget)
	head = append(head, `,"items":{`...)
	for i, a := range arrays.listed {
		if i > 0 {
			head = append(head, ',')
		}
		head = append(head, '"')
		head = append(head, a.path...)
		head = append(head, `":`...)
		head = strconv.AppendInt(head, int64(a.length), 10)
	}
	head = append(head, '}')
	if arrays.omitted {
		head = append(head, `,"items_omitted":true`...)
	}
	head = append(head, `},"result":`...)

	out := bytes.NewBuffer(append(make([]byte, 0, len(head)+len(result)+1), head...))
	if err := json.Compact(out, result); err != nil {
		return nil, err
	}
	out.WriteByte('}')
	return out.Bytes(), nil
}
