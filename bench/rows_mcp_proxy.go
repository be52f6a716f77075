package main

import (
	"fmt"
	"net"
	"os/exec"
	"time"
)

func init() {
	register("gateway/beside-mcp-proxy", func(b *Bench) {
		program, err := exec.LookPath("mcp-proxy")
		if err != nil {
			fmt.Println("  NOT MEASURED: mcp-proxy is not on PATH (npm install -g mcp-proxy@6.7.19)")
			return
		}
		addr := freeAddress()
		host, port, _ := net.SplitHostPort(addr)
		peer := b.awaitListener(addr, b.Command(b.dir, program, "--host", host, "--port", port, "--", b.Peer))
		ours := b.Listen(b.gateway("", b.Peer))
		compare := func(label string, client func(*HTTP, Call) Op) {
			ourRate, peerRate := b.rateOf16(ours, client, echo), b.rateOf16(peer, client, echo)
			// Node is slow until it has compiled what it runs most.
			for start := time.Now(); time.Since(start) < 2*time.Second; {
				peerRate()
			}
			rates := b.Alternate(ourRate, peerRate)
			b.Ratio("16 connections, "+label, rates[0], "mcp-proxy", rates[1], "calls/s", AtLeast(8).Floor(4))
		}
		compare("sessions", (*HTTP).Session)
		compare("2026-07-28", (*HTTP).Stateless)
	})
}
