// Package egress decides which hosts a sandboxed command may reach, and is the proxy that takes it there.
package egress

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Localhost is the one name under which every loopback address is listed and compared.
const Localhost = "localhost"

// A Host is one entry of an allowlist: a name, the names below one, or addresses.
type Host struct {
	// name starts with a dot when it stands for the names below it.
	name      string
	addresses netip.Prefix
	// port is zero for any.
	port uint16
}

// ParseHost reads NAME, *.NAME or ADDRESS, each with an optional :PORT, or ADDRESS/BITS.
func ParseHost(text string) (Host, error) {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return Host{addresses: prefix.Masked()}, nil
	}
	if strings.Contains(text, "/") {
		return Host{}, errors.New("write the host alone, with no scheme or path")
	}
	var port uint16
	if name, digits, err := net.SplitHostPort(text); err == nil {
		port = parsePort(digits)
		if port == 0 {
			return Host{}, errors.New("a port is a number from 1 to 65535")
		}
		text = name
	}
	below, wildcard := strings.CutPrefix(text, "*.")
	h, ok := destination(below, port)
	switch {
	case !ok || wildcard && h.name == "":
		return Host{}, errors.New(`write one name or address, as in api.example.com, "*.example.org" or "localhost:5432"`)
	case wildcard:
		h.name = "." + h.name
	case h.name == Localhost && port == 0:
		return Host{}, errors.New(`this machine is listed a port at a time, as in "localhost:5432"`)
	}
	return h, nil
}

func parsePort(digits string) uint16 {
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return 0
	}
	return uint16(port)
}

// destination gives each place one spelling, and refuses what is neither a name nor an address.
func destination(name string, port uint16) (Host, bool) {
	if address, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return At(netip.AddrPortFrom(address, port)), address.Zone() == ""
	}
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	labels := strings.Split(name, ".")
	malformed := slices.ContainsFunc(labels, func(label string) bool {
		return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	})
	return Host{name: name, port: port}, !malformed && len(name) <= 253
}

// At is the entry that lists one address and port.
func At(place netip.AddrPort) Host {
	address := place.Addr().Unmap().WithZone("")
	if address == netip.IPv6Loopback() || address == netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		return Host{name: Localhost, port: place.Port()}
	}
	return Host{addresses: netip.PrefixFrom(address, address.BitLen()), port: place.Port()}
}

func (h Host) String() string {
	text := h.name
	switch {
	case strings.HasPrefix(text, "."):
		text = "*" + text
	case h.addresses.IsSingleIP():
		text = h.addresses.Addr().String()
	case text == "":
		text = h.addresses.String()
	}
	if h.port == 0 {
		return text
	}
	return net.JoinHostPort(text, strconv.Itoa(int(h.port)))
}

// covers reports whether h allows all that other does.
func (h Host) covers(other Host) bool {
	switch {
	case h.port != 0 && h.port != other.port:
		return false
	case strings.HasPrefix(h.name, "."):
		return strings.HasSuffix(other.name, h.name)
	case h.name != "":
		return h.name == other.name
	}
	return h.addresses.Bits() <= other.addresses.Bits() && h.addresses.Contains(other.addresses.Addr())
}

// A Policy says what of the network a command can reach. The zero Policy allows nothing.
type Policy struct {
	// Open allows everything, with no proxy.
	Open  bool
	Hosts []Host
}

// Allows reports whether a place is listed.
func (p Policy) Allows(place Host) bool {
	return p.Open || slices.ContainsFunc(p.Hosts, func(h Host) bool { return h.covers(place) })
}

// Within narrows p to what the ceiling allows too.
func (p Policy) Within(ceiling Policy) Policy {
	if p.Open {
		return ceiling
	}
	var both Policy
	for _, h := range slices.Concat(p.Hosts, ceiling.Hosts) {
		for _, other := range slices.Concat(p.Hosts, ceiling.Hosts) {
			// One side may narrow the name, and the other the port.
			narrowed := h
			if h.port == 0 {
				narrowed.port = other.port
			}
			if p.Allows(narrowed) && ceiling.Allows(narrowed) && !both.Allows(narrowed) {
				both.Hosts = append(both.Hosts, narrowed)
			}
		}
	}
	return both
}

// LeadsOut reports whether another machine is listed.
func (p Policy) LeadsOut() bool { return len(p.Hosts) > len(p.LocalPorts()) }

// LocalPorts lists the ports of this machine that are allowed.
func (p Policy) LocalPorts() (ports []uint16) {
	for _, h := range p.Hosts {
		if h.name == Localhost {
			ports = append(ports, h.port)
		}
	}
	return ports
}
