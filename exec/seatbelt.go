package exec

import (
	"fmt"
	"slices"
	"strings"
)

// seatbeltBase denies all but what any program needs. The keychain, Launch
// Services and Apple events are Mach services, and are not among those listed.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(deny process-info*)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger" "com.apple.bsd.dirhelper"))
(allow file-read-metadata)
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/dtracehelper") (subpath "/dev/fd"))
`

// seatbeltNetwork allows IP, name lookup and certificate checks, but no other Unix socket.
const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.networkd" "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltArguments returns the options that make sandbox-exec enforce a layout.
// The last rule that matches wins. Paths are parameters, so none can alter the profile.
func seatbeltArguments(l *layout) (args []string) {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if !l.noNetwork {
		profile.WriteString(seatbeltNetwork)
	}
	add := func(format, path string) {
		name := fmt.Sprintf("P%d", len(args)/2)
		args = append(args, "-D", name+"="+path)
		fmt.Fprintf(&profile, format+"\n", fmt.Sprintf("(param %q)", name))
	}
	unmovable := slices.Concat(l.holders(), l.pinnedLinks)
	for _, path := range l.paths() {
		switch l.rules[path].access {
		case writeAccess:
			add("(allow file-read* file-write* (subpath %s))", path)
			unmovable = append(unmovable, path)
		case readAccess:
			add("(allow file-read* (subpath %[1]s))\n(deny file-write* (subpath %[1]s))", path)
		case noAccess:
			add("(deny file-read* file-write* (subpath %s))", path)
		}
	}
	for _, path := range l.absent {
		add("(deny file-write* (subpath %s))", path)
	}
	slices.Sort(unmovable)
	for _, path := range slices.Compact(unmovable) {
		add("(deny file-write-unlink (literal %s))", path)
	}
	return append(args, "-p", profile.String())
}
