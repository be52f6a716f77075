//go:build (!darwin && !windows) || buskeyring

package auth

import "github.com/godbus/dbus/v5"

// keyringPresent looks for a session bus without starting one. Left to itself
// go-keyring would run dbus-launch, leak the daemon, and perhaps hang.
// Tests build with the tag buskeyring, so that on every system a dead bus cuts them off from the real keyring.
func keyringPresent() bool {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return false
	}
	bus.Close()
	return true
}
