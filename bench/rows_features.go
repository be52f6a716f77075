package main

import (
	"slices"
	"strings"
)

// A feature is timed on every route that has it, at a small size and at ten times that.
type feature struct {
	name  string
	label string // in which # stands for the size
	size  int
	at    func(b *Bench, size int) scene
}

// A scene is a project, and what is done with it. A route that it has nothing for is left out.
type scene struct {
	dir string
	// call is made on every route. Over HTTP it is in a session.
	call Call
	// talk takes its place on stdio and HTTP, get on REST, and command on the command line.
	talk    func(talker) error
	get     string
	command []string
	want    string // of get and command
}

// ops returns what is timed on stdio, HTTP, REST and the command line.
func (b *Bench) ops(s scene) []Op {
	ops := make([]Op, 4)
	if s.call.Tool != "" {
		web := b.Listen(s.dir)
		return []Op{b.Serve(s.dir).Op(s.call), web.Session(s.call), web.REST(s.call), b.CallCommand(s.dir, s.call)}
	}
	if s.talk != nil {
		stdio, web := b.Serve(s.dir), b.Listen(s.dir).dial()
		ops[0], ops[1] = func() error { return s.talk(stdio.talk) }, func() error { return s.talk(web.talk) }
	}
	if s.get != "" {
		ops[2] = b.Listen(s.dir).Get(s.get, s.want)
	}
	if s.command != nil {
		ops[3] = b.CLI(s.dir, s.want, s.command...)
	}
	return ops
}

// onEachRoute returns the milliseconds of each scene on each route, or 0 where it has nothing.
func (b *Bench) onEachRoute(scenes ...scene) [][]float64 {
	b.Span /= 10 // There are hundreds of these figures.
	var sides []func() float64
	for _, s := range scenes {
		for _, op := range b.ops(s) {
			if op == nil {
				sides = append(sides, func() float64 { return 0 })
			} else {
				sides = append(sides, b.latency(op))
			}
		}
	}
	return slices.Collect(slices.Chunk(b.Alternate(sides...), 4))
}

// timeFeature reports each route's two times, and the most that any of them grew.
func (b *Bench) timeFeature(f feature) {
	times := b.onEachRoute(f.at(b, f.size), f.at(b, 10*f.size))
	cells, growth := make([]string, 4), 0.0
	for route, small := range times[0] {
		large := times[1][route]
		if small > 0 {
			cells[route], growth = quantity(small, "")+" → "+quantity(large, ""), max(growth, large/small)
		}
	}
	label := strings.Replace(f.label, "#", counted(f.size)+" → "+counted(10*f.size), 1)
	// The steepest of four short measurements is noisy. Work that grows with the square would come near 100.
	b.report(label, growth, "×", AtMost(12).Floor(20), append(cells, quantity(growth, "×"))...)
}

func init() {
	for _, f := range slices.Concat(apiFeatures, dataFeatures, protocolFeatures, gatewayFeatures, fileFeatures) {
		register("features/"+f.name, func(b *Bench) { b.timeFeature(f) })
	}
}
