package tool

import (
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Code says why a call failed. Each transport maps it once.
type Code string

// The codes.
const (
	NotFound     Code = "not_found" // not in the caller's view
	BadArguments Code = "bad_arguments"
	Refused      Code = "refused"
	Unsupported  Code = "unsupported" // the client cannot be asked what the call needs to know
	TooLarge     Code = "too_large"
	RateLimited  Code = "rate_limited"
	Failed       Code = "failed"
	TimedOut     Code = "timed_out"
	Cancelled    Code = "cancelled"
)

// An Error is a failed call. Its message is for the caller, and says what to change.
type Error struct {
	Code       Code
	Message    string
	RetryAfter time.Duration           // with RateLimited
	Needs      *mcp.ClientCapabilities // with Unsupported: what an MCP client did not declare
	// Unstarted is set by a Run that refused before it did any work. Such a call spends no rate limit.
	Unstarted bool
}

// Refusal returns the Error of a Run that has done no work.
func Refusal(code Code, format string, args ...any) *Error {
	refusal := Errorf(code, format, args...)
	refusal.Unstarted = true
	return refusal
}

// Errorf returns an Error.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }
