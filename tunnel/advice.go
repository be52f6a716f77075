package tunnel

import (
	"errors"
	"fmt"
	"strings"
)

// A failure is an error from ngrok, reworded as what to do about it.
type failure struct {
	code     int // of ERR_NGROK_n; 0 when ngrok was not reached
	rejected bool
	message  string
}

func (f *failure) Error() string { return f.message }

// isRejection reports whether another authtoken could help.
func isRejection(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.rejected
}

// explain does not wrap err, whose text may quote the authtoken.
func explain(err error, token string) *failure {
	// The code is read from the text because errors from rebinding carry it nowhere else.
	// It is read before masking, since a stray key taken for the authtoken may occur in it.
	said, rest, _ := strings.Cut(err.Error(), "ERR_NGROK_")
	said = strings.Join(strings.Fields(strings.ReplaceAll(said, token, "[authtoken]")), " ")
	f := &failure{}
	if _, err := fmt.Sscanf(rest, "%d", &f.code); err != nil {
		f.message = fmt.Sprintf("cannot reach ngrok: %s; check the network, and any proxy or firewall", said)
		return f
	}
	switch f.code {
	case 4018:
		f.rejected, f.message = true, "ngrok needs the authtoken of a verified account"
	case 105, 106:
		f.rejected, f.message = true, "it is not a current ngrok authtoken; an API key or a partial copy will not do"
	case 107:
		f.rejected, f.message = true, "it has been reset, or its account is gone"
	case 300:
		f.rejected, f.message = true, "it has been revoked"
	case 108:
		f.message = "this ngrok account is at its limit of running agents; stop one, here or at https://dashboard.ngrok.com/agents"
	case 334:
		f.message = "the tunnel's URL is already online; stop the other mcptool or ngrok that serves it, or choose another with --tunnel-url"
	default:
		f.message = fmt.Sprintf("ngrok refused: %s; see https://ngrok.com/docs/errors/err_ngrok_%d", said, f.code)
	}
	f.message += fmt.Sprintf(" (ERR_NGROK_%d)", f.code)
	return f
}
