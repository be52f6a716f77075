//go:build integration && linux

package chart

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcptool/mcptool/internal/testkit"
)

type deployment struct {
	Metadata struct{ Generation int }
	Spec     struct {
		Replicas int
		Template struct{ Spec podSpec }
	}
}

type podSpec struct {
	SecurityContext struct{ RunAsUser int }
	Containers      []container
	Volumes         []volume
}

type container struct {
	Args []string
	Env  []struct {
		Name, Value string
		ValueFrom   *struct{ SecretKeyRef struct{ Name, Key string } }
	}
	EnvFrom      []struct{ SecretRef struct{ Name string } }
	VolumeMounts []struct {
		Name, MountPath string
		ReadOnly        bool
	}
	ReadinessProbe struct{ HTTPGet struct{ Path string } }
}

type volume struct {
	Name      string
	ConfigMap *struct {
		Name  string
		Items []struct{ Key, Path string }
	}
}

// A pod stands in for the kubelet: it runs the first container's command line under bubblewrap, as its user,
// with its environment and mounts on a read-only root. Only the address differs, as pods here share a network.
type pod struct {
	shell
	spec    podSpec
	volumes string
	url     string
}

func (s shell) startPod(spec podSpec) pod {
	s.T.Helper()
	address, server := testkit.FreeAddress(s.T), spec.Containers[0]
	p := pod{s, spec, s.T.TempDir(), "http://" + address}
	p.syncVolumes()
	args := slices.Clone(server.Args)
	args[slices.Index(args, "--listen=:3000")] = "--listen=" + address
	s.start(p.mcptool(args...))
	testkit.Eventually(s.T, "the pod to be ready", func() bool {
		response, err := http.Get(p.url + server.ReadinessProbe.HTTPGet.Path)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return p
}

// mcptool returns a command that runs inside the first container.
func (p pod) mcptool(args ...string) *exec.Cmd {
	sandbox := []string{
		"--die-with-parent", "--unshare-user", "--uid", strconv.Itoa(p.spec.SecurityContext.RunAsUser), "--proc", "/proc", "--dev", "/dev",
		"--ro-bind", testkit.Binary(p.T), "/ko-app/mcptool", "--ro-bind", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64",
	}
	for _, mount := range p.spec.Containers[0].VolumeMounts {
		bind := "--bind"
		if mount.ReadOnly {
			bind = "--ro-bind"
		}
		sandbox = append(sandbox, bind, filepath.Join(p.volumes, mount.Name), mount.MountPath)
	}
	command := p.command("bwrap", slices.Concat(sandbox, []string{"--remount-ro", "/", "/ko-app/mcptool"}, args)...)
	command.Env = p.environment(p.spec.Containers[0])
	return command
}

// exec is kubectl exec, and returns what was printed.
func (p pod) exec(args ...string) string {
	p.T.Helper()
	command, stderr := p.mcptool(args...), &strings.Builder{}
	command.Stderr = stderr
	output, err := command.Output()
	if err != nil {
		p.T.Fatalf("mcptool %q: %v\n%s", args, err, stderr)
	}
	return strings.TrimSpace(string(output))
}

func (s shell) environment(c container) (env []string) {
	secret := func(name string) map[string][]byte {
		var object struct{ Data map[string][]byte }
		s.get("secret/"+name, &object)
		return object.Data
	}
	for _, source := range c.EnvFrom {
		for name, text := range secret(source.SecretRef.Name) {
			env = append(env, name+"="+string(text))
		}
	}
	for _, variable := range c.Env {
		if from := variable.ValueFrom; from != nil {
			variable.Value = string(secret(from.SecretKeyRef.Name)[from.SecretKeyRef.Key])
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env
}

// syncVolumes writes a ConfigMap as the kubelet does: into a new folder, to which the link ..data is then swung.
func (p pod) syncVolumes() {
	must := func(err error) {
		if err != nil && !errors.Is(err, fs.ErrExist) {
			p.T.Fatal(err)
		}
	}
	for _, v := range p.spec.Volumes {
		root := filepath.Join(p.volumes, v.Name)
		must(os.Mkdir(root, 0o755))
		if v.ConfigMap == nil {
			continue
		}
		var object struct{ Data map[string]string }
		p.get("configmap/"+v.ConfigMap.Name, &object)
		version, err := os.MkdirTemp(root, "..20")
		must(err)
		for _, item := range v.ConfigMap.Items {
			path := filepath.Join(version, item.Path)
			must(os.MkdirAll(filepath.Dir(path), 0o755))
			must(os.WriteFile(path, []byte(object.Data[item.Key]), 0o644))
			top, _, _ := strings.Cut(item.Path, "/")
			must(os.Symlink("..data/"+top, filepath.Join(root, top)))
		}
		link := filepath.Join(root, "..data")
		old, _ := filepath.EvalSymlinks(link)
		must(os.Symlink(filepath.Base(version), link+"_tmp"))
		must(os.Rename(link+"_tmp", link))
		must(os.RemoveAll(old))
	}
}
