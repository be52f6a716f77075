package api

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

const parameters = `
tools:
  one: { ssm: { parameters: [/shop/key], region: eu-west-1 } }
  two: { ssm: [/shop/key, /shop/other] }
`

// withAWS points the SDK at the stand-in. testkit turns the metadata service off, and gives it a home of its own.
func withAWS(s *server) *testkit.Project {
	p := s.project(parameters)
	p.Env = append(p.Env, "AWS_ENDPOINT_URL="+s.URL, "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy")
	return p
}

func TestSSMReadsOnlyWhatIsDeclared(t *testing.T) {
	s := newServer(t, answering(`{"Parameter": {"Name": "/shop/key", "Type": "SecureString", "Value": "hunter2-hunter2", "Version": 3}}`))
	p := withAWS(s)
	c := p.Serve()
	c.WantError("one", `{"name": "/shop/root"}`, `must be one of ["/shop/key"]`)
	c.WantError("two", `{"name": "/shop/key:1"}`, "must be one of")
	c.WantError("two", "", `"name" is required`)
	c.WantError("two", `{"name": "/shop/key"}`, "no AWS region")
	p.Run("call", "--dry-run", "one").Want(0, "GetParameter /shop/key in eu-west-1")
	s.wantCount(0)

	p.Run("call", "one").Want(0, `{"name":"/shop/key","type":"SecureString","value":"hunter2-hunter2","version":3}`)
	got := s.want("POST /", `{"Name":"/shop/key","WithDecryption":true}`)
	wantIn(t, got.Header.Get("Authorization")+got.Header.Get("X-Amz-Target"), "Credential=dummy/", "/eu-west-1/ssm/", "AmazonSSM.GetParameter")
	if log := p.Run("logs", "--json").Want(0, `"one"`).Stdout; strings.Contains(log, "hunter2") {
		t.Errorf("the value is logged: %s", log)
	}
}

func TestSSMFailuresNameTheCause(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		if strings.Contains(r.Header.Get("Authorization"), "eu-west-1") {
			_, _ = io.WriteString(w, `{"__type": "ParameterNotFound"}`)
		} else {
			_, _ = io.WriteString(w, `{"__type": "AccessDeniedException", "Message": "not allowed"}`)
		}
	})
	p := withAWS(s)
	p.Env = append(p.Env, "AWS_REGION=us-east-2")
	p.Run("call", "one").Want(1, "there is no parameter /shop/key in eu-west-1")
	p.Run("call", "two", "name=/shop/other").Want(1, "AccessDeniedException: not allowed")
	p.Env = append(p.Env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	p.Run("call", "one").Want(1, "no AWS credentials")
	s.wantCount(2)
}

func TestSSMLoadsItsCredentialsOnFirstUse(t *testing.T) {
	s := newServer(t, answering(`{"Parameter": {"Type": "String", "Value": "v", "Version": 1}}`))
	p := withAWS(s)
	p.Env = append(p.Env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_PROFILE=shop", "AWS_SHARED_CREDENTIALS_FILE="+p.Path("credentials"))
	c := p.Serve()
	c.WantError("one", "", "shop")
	p.Write("credentials", "[shop]\naws_access_key_id = fromfile\naws_secret_access_key = dummy\n")
	c.Call("one", "")
	wantIn(t, s.take()[0].Header.Get("Authorization"), "Credential=fromfile/")
}
