package store

import (
	"errors"
	"strings"
	"sync"
)

// SQLite looks for an interrupt only in a loop, and only every thousand steps. One step can take
// hours, as trim of megabytes by megabytes does, and so can a long statement that has no loop.
// The server therefore runs only statements whose steps are few and short: these limits say which.
// Every other statement runs in a worker, which can be killed.
const (
	maxQuickSQL   = maxPreparedSize
	maxQuickValue = 16 << 10
)

// quickFunctions take time in proportion to their arguments, and fail when their result is too long.
var quickFunctions = sync.OnceValue(func() []string {
	return strings.Fields(`count sum total avg min max group_concat string_agg row_number rank dense_rank
		coalesce ifnull nullif iif typeof abs round random length lower upper substr substring instr replace
		date time datetime julianday unixepoch strftime current_date current_time current_timestamp
		-> ->> json json_valid json_array json_object json_array_length json_group_array json_group_object`)
})

var errNotQuick = errors.New("the statement must run in a worker")
