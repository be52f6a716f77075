//go:build integration && linux

package http_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/mcptool/mcptool/internal/testkit"
)

// A desktop is a session bus of the project's own, with gnome-keyring on it.
type desktop struct {
	p       *testkit.Project
	bus     *dbus.Conn
	keyring *exec.Cmd
}

func (d *desktop) start(stdin string, argv ...string) *exec.Cmd {
	command := exec.Command(argv[0], argv[1:]...)
	command.Env, command.Stdin = d.p.Env, strings.NewReader(stdin)
	if err := command.Start(); err != nil {
		d.p.T.Fatal(err)
	}
	d.p.T.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return command
}

func newDesktop(t *testing.T) *desktop {
	runtimeDir, err := os.MkdirTemp("", "bus") // A socket's path must be short.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(runtimeDir) })
	address := "unix:path=" + filepath.Join(runtimeDir, "bus")
	// With no service folder, the bus starts nothing by itself.
	d := &desktop{p: testkit.New(t, testkit.Files{"tools.yaml": shop, "bus.conf": `<busconfig><listen>` + address + `</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`})}
	d.p.Env = append(d.p.Env, "XDG_RUNTIME_DIR="+runtimeDir, "DBUS_SESSION_BUS_ADDRESS="+address, "DBUS_SYSTEM_BUS_ADDRESS=disabled:")
	d.start("", "dbus-daemon", "--nofork", "--config-file", d.p.Path("bus.conf"))
	testkit.Eventually(t, "the bus", func() bool {
		d.bus, err = dbus.Connect(address)
		return err == nil
	})
	t.Cleanup(func() { d.bus.Close() })
	return d
}

const loginKeyring = dbus.ObjectPath("/org/freedesktop/secrets/collection/login")

func (d *desktop) logIn() {
	if d.keyring != nil {
		_ = d.keyring.Process.Kill()
		testkit.Eventually(d.p.T, "the old keyring to leave", func() bool {
			return d.bus.BusObject().Call("org.freedesktop.DBus.GetNameOwner", 0, "org.freedesktop.secrets").Err != nil
		})
	}
	d.keyring = d.start("password", "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	testkit.Eventually(d.p.T, "the keyring", d.unlocked)
}

func (d *desktop) unlocked() bool {
	locked, err := d.bus.Object("org.freedesktop.secrets", loginKeyring).GetProperty("org.freedesktop.Secret.Collection.Locked")
	return err == nil && locked.Value() == false
}

func (d *desktop) tokenFile() string {
	return filepath.Join(d.p.Home, ".config", "mcptool", "auth", "owner-token")
}

func TestTokenLivesInTheKeyringWhateverStateThatIsIn(t *testing.T) {
	d := newDesktop(t)
	d.logIn()
	first := d.p.ServeHTTP()
	first.Stop()
	if _, err := os.Stat(d.tokenFile()); !errors.Is(err, os.ErrNotExist) || !strings.Contains(first.Stderr.String(), "kept in the OS keyring") {
		t.Fatalf("the token is not in the keyring (%v)", err)
	}
	for _, trouble := range []struct {
		name  string
		cause func() error
	}{
		{"locked", func() error {
			return d.bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets").Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{loginKeyring}).Err
		}},
		{"silent", func() error { return d.keyring.Process.Signal(syscall.SIGSTOP) }},
		{"gone", func() error { return d.keyring.Process.Kill() }},
	} {
		if err := trouble.cause(); err != nil {
			t.Fatal(err)
		}
		d.p.ServeHTTP().As(first.Token).Do("POST /api/add", sum).Want(200)
		d.p.Run("token", "show").Want(2, "unchanged and still works")
		d.logIn()
		if got := strings.TrimSpace(d.p.Run("token", "show").Want(0).Stdout); got != first.Token {
			t.Errorf("the token changed while the keyring was %s", trouble.name)
		}
	}
}

func TestFirstStartWithASilentKeyring(t *testing.T) {
	d := newDesktop(t)
	d.logIn()
	if err := d.keyring.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	s := d.p.ServeHTTP()
	if said := s.Stderr.String(); !strings.Contains(said, d.tokenFile()) || !strings.Contains(said, "did not answer") {
		t.Errorf("it does not say where the token went, and why:\n%s", said)
	}
	d.logIn()
	d.p.Run("token", "show").Want(0, s.Token)
	s.Do("POST /api/add", sum).Want(200)
}
