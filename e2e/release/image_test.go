//go:build integration && linux

package release

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const manifestType = "application/vnd.oci.image.manifest.v1+json"

// A registry is as much of the OCI distribution API as one pull and one push need. It keeps things by tag and digest.
type registry struct {
	mu              sync.Mutex
	stored, uploads map[string][]byte
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	name := path.Base(request.URL.Path)
	switch request.Method {
	case http.MethodPost, http.MethodPatch:
		id := fmt.Sprint(len(r.uploads))
		r.uploads[id] = body
		w.Header().Set("Location", "/v2/uploads/"+id)
		w.WriteHeader(http.StatusAccepted)
	case http.MethodPut:
		if request.URL.Query().Has("digest") {
			body = append(r.uploads[name], body...)
		} else {
			r.stored[name] = body
		}
		r.stored[digest(body)] = body
		w.WriteHeader(http.StatusCreated)
	default:
		if r.stored[name] == nil && name != "v2" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", manifestType)
		_, _ = w.Write(r.stored[name])
	}
}

func TestTheImage(t *testing.T) {
	empty := fmt.Appendf(nil, `{"os":"linux","architecture":%q,"rootfs":{"type":"layers"}}`, runtime.GOARCH)
	r := &registry{uploads: map[string][]byte{}, stored: map[string][]byte{
		digest(empty): empty,
		"empty": fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,"layers":[],"config":{"mediaType":%q,"digest":%q,"size":%d}}`,
			manifestType, "application/vnd.oci.image.config.v1+json", digest(empty), len(empty)),
	}}
	server := httptest.NewServer(r)
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")

	c := newCheckout(t)
	c.goreleaser(func(config map[string]any) {
		config["release"] = map[string]any{"disable": true}
		image := first(config, "kos")
		image["base_image"], image["repositories"] = host+"/base:empty", []string{host + "/mcptool"}
		image["platforms"] = []string{"linux/" + runtime.GOARCH}
	}, "--skip=before,archive,nfpm,homebrew")
	server.Close()

	type blob struct{ Digest string }
	var manifest struct {
		Config blob
		Layers []blob
	}
	var image struct {
		Config struct {
			User       string
			Entrypoint []string
		}
	}
	if json.Unmarshal(r.stored[version], &manifest) != nil || json.Unmarshal(r.stored[manifest.Config.Digest], &image) != nil || r.stored["latest"] == nil {
		t.Fatalf("the image was not pushed as %s and latest", version)
	}
	if got := fmt.Sprint(image.Config); got != "{65532:65532 [/ko-app/mcptool]}" {
		t.Fatalf("the image's user and entry point are %s", got)
	}
	for _, layer := range manifest.Layers {
		c.Write("../root/layer.tar.gz", string(r.stored[layer.Digest]))
		c.run("tar", "-xf", "../root/layer.tar.gz", "-C", "../root")
	}
	wantServes(t, c.Path("../root/ko-app/mcptool"))
}
