package value

// RestoreDigits returns encoded, which was computed from the JSON source, with the digits that its numbers
// had there. A number stays rounded if different numbers of source round to it.
func RestoreDigits(encoded, source []byte) []byte {
	spellings := map[string][]byte{}
	eachLongNumber(encoded, func(digits []byte, _ int) { spellings[string(digits)] = nil })
	if len(spellings) == 0 {
		return encoded
	}
	var rounded []byte
	eachLongNumber(source, func(digits []byte, _ int) {
		rounded, _ = Append(rounded[:0], number(string(digits)))
		known, wanted := spellings[string(rounded)]
		if known != nil && string(known) != string(digits) {
			delete(spellings, string(rounded))
		} else if wanted && known == nil {
			spellings[string(rounded)] = digits
		}
	})
	restored, done := make([]byte, 0, len(encoded)), 0
	eachLongNumber(encoded, func(digits []byte, offset int) {
		if spelling := spellings[string(digits)]; spelling != nil {
			restored = append(append(restored, encoded[done:offset]...), spelling...)
			done = offset + len(digits)
		}
	})
	return append(restored, encoded[done:]...)
}

func eachLongNumber(data []byte, visit func(digits []byte, offset int)) {
	for r := NewReader(data); r.Next(); {
		if token := r.Token(); len(token) > safeDigits && token[0] != '"' {
			visit(token, r.Offset())
		}
	}
}
