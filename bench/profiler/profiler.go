//go:build profiler

// This file is laid over mcptool's main package by bench -profile.
package main

import (
	"os"
	"runtime/pprof"
	"time"
)

// profileFolder is set by the linker, as script workers do not inherit the environment.
var profileFolder string

// Each slice is written as it ends, so little is lost however the process is stopped.
func init() {
	go func() {
		for {
			slice, err := os.CreateTemp(profileFolder, "*.pprof")
			if err != nil || pprof.StartCPUProfile(slice) != nil {
				return
			}
			time.Sleep(time.Second)
			pprof.StopCPUProfile()
			slice.Close()
		}
	}()
}
