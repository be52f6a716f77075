//go:build unix

package exec

// CheckSpelling has paths to refuse only on Windows.
func CheckSpelling(string, []string) error { return nil }
