//go:build integration && linux

package chart

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// A shell runs helm and kubectl in a project. Until startCluster they know of no cluster.
type shell struct{ *testkit.Project }

func (s shell) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.Dir, s.Env
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

// try runs a line of words. CHART stands for the chart's folder.
func (s shell) try(line string) (string, error) {
	words := strings.Fields(line)
	for i, word := range words {
		if word == "CHART" {
			words[i] = filepath.Join(testkit.Root(), "chart")
		}
	}
	output, err := s.command(words[0], words[1:]...).CombinedOutput()
	return string(output), err
}

func (s shell) run(line string) string {
	s.T.Helper()
	output, err := s.try(line)
	if err != nil {
		s.T.Fatalf("%s: %v\n%s", line, err, output)
	}
	return output
}

// get decodes an object as the API server stores it.
func (s shell) get(object string, into any) {
	s.T.Helper()
	if err := json.Unmarshal([]byte(s.run("kubectl get -o json "+object)), into); err != nil {
		s.T.Fatal(err)
	}
}

// start runs a program until the test ends.
func (s shell) start(command *exec.Cmd) {
	s.T.Helper()
	output := &testkit.Buffer{}
	command.Stdout, command.Stderr = output, output
	if err := command.Start(); err != nil {
		s.T.Fatal(err)
	}
	s.T.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
		text := output.String()
		if s.T.Failed() {
			s.T.Logf("%s:\n%s", command.Args[0], text[max(0, len(text)-1500):])
		}
	})
}

// startCluster starts etcd and an API server on loopback. Its default namespace admits only restricted pods.
func startCluster(t *testing.T) shell {
	s := shell{testkit.New(t, nil)}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	token, address := rand.Text(), testkit.FreeAddress(t)
	s.Write("accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	s.Write("tokens.csv", token+",admin,1,system:masters\n")
	s.Write("../home/.kube/config", fmt.Sprintf(`
current-context: test
contexts: [{ name: test, context: { cluster: test, user: admin } }]
clusters: [{ name: test, cluster: { server: "https://%s", certificate-authority: %q } }]
users: [{ name: admin, user: { token: %s } }]
`, address, s.Path("certs/apiserver.crt"), token))

	etcd, peer := "http://"+testkit.FreeAddress(t), "http://"+testkit.FreeAddress(t)
	s.start(s.command("etcd", "--data-dir=etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer))
	host, port, _ := net.SplitHostPort(address)
	s.start(s.command("kube-apiserver", "--etcd-servers="+etcd, "--cert-dir=certs", "--token-auth-file=tokens.csv",
		"--bind-address="+host, "--advertise-address="+host, "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24", "--disable-admission-plugins=ServiceAccount", "--service-account-issuer=test",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key"))
	for _, line := range []string{
		"kubectl get --raw /livez", "kubectl get --raw /readyz", "kubectl label namespace default pod-security.kubernetes.io/enforce=restricted",
	} {
		testkit.Eventually(t, line, func() bool {
			_, err := s.try(line)
			return err == nil
		})
	}
	return s
}
