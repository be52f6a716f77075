package metadata

import (
	"fmt"

	"golang.org/x/sys/windows"
)

func operatingSystem() (name, release, version string) {
	system := windows.RtlGetVersion()
	release = fmt.Sprintf("%d.%d.%d", system.MajorVersion, system.MinorVersion, system.BuildNumber)
	return "Windows_NT", release, "Windows " + release
}
