package importer

import (
	"fmt"
	"slices"
)

// stepKey is the key of $state that holds how far a replay has come.
const stepKey = "step"

// A replay is a recorded run as mocks give it again. Each call that may have changed something is a step.
// A call gets the answer that was last recorded at or before the furthest step made, or else its first.
type replay struct {
	byTool map[string][]*recording
	// ordered is set if some answer depends on the step.
	ordered bool
}

// A phase is what calls with the same arguments got at one step.
type phase struct {
	step    int
	writes  bool
	answers []answer
}

func newReplay(recordings []*recording) replay {
	r := replay{byTool: map[string][]*recording{}}
	step, previous := 0, &recording{}
	for _, call := range recordings {
		r.byTool[call.tool] = append(r.byTool[call.tool], call)
		call.step = step
		if call.nested {
			continue
		}
		if call.writes && call.tool == previous.tool && call.key == previous.key {
			call.step = previous.step // Repeats answer in turn.
		} else if call.writes {
			step++
		}
		previous = call
	}
	for _, alike := range groupBy(recordings, func(call *recording) string { return call.tool + "\n" + call.key }) {
		r.ordered = r.ordered || len(phasesOf(alike, false)) > 1
	}
	return r
}

// phasesOf splits calls with the same arguments by their step. A write may be kept apart even if its answer stays the same.
func phasesOf(alike []*recording, eachWrite bool) (phases []phase) {
	// A mocked script makes no calls. If the answers to its calls stayed in, the client would get them in place of its own.
	hasDirect := slices.ContainsFunc(alike, func(call *recording) bool { return !call.nested })
	for _, call := range alike {
		if call.nested && hasDirect {
			continue
		}
		if len(phases) == 0 || phases[len(phases)-1].step != call.step {
			phases = append(phases, phase{step: call.step, writes: call.writes && !call.nested})
		}
		phases[len(phases)-1].answers = append(phases[len(phases)-1].answers, call.answer)
	}
	for i, p := range phases {
		// A mock repeats its last answer by itself.
		for len(p.answers) > 1 && p.answers[len(p.answers)-1].logged == p.answers[len(p.answers)-2].logged {
			p.answers = p.answers[:len(p.answers)-1]
		}
		phases[i] = p
	}
	return slices.CompactFunc(phases, func(a, b phase) bool {
		return (!eachWrite || !a.writes) && len(a.answers)+len(b.answers) == 2 && a.answers[0].logged == b.answers[0].logged
	})
}

// mock returns one tool's cases, and a test for each answer.
func (r replay) mock(calls []*recording) (cases, tests []any) {
	for _, alike := range groupBy(calls, func(call *recording) string { return call.key }) {
		phases := phasesOf(alike, r.ordered)
		for i, p := range slices.Backward(phases) {
			when := alike[0].when
			reached := fmt.Sprintf("$state.%s >= %d", stepKey, p.step)
			if i > 0 && when != "" {
				when += " && " + reached
			} else if i > 0 {
				when = reached
			}
			cases = append(cases, r.caseOf(when, p))
		}
		for _, p := range phases {
			for _, answer := range p.answers {
				test := answer.testOf(alike[0].args)
				if len(phases) > 1 {
					test = append(mapping{{key: "state", value: mapping{{key: stepKey, value: p.step}}}}, test...)
				}
				tests = append(tests, test)
			}
		}
	}
	return cases, tests
}

func (r replay) caseOf(when string, p phase) (mockCase mapping) {
	if when != "" {
		mockCase.add("when", when)
	}
	if r.ordered && p.writes {
		mockCase.add("set_state", mapping{{key: stepKey, value: fmt.Sprintf("{{ max($state.%s, %d) }}", stepKey, p.step+1)}})
	}
	if len(p.answers) == 1 {
		return append(mockCase, p.answers[0].asCase()...)
	}
	var sequence []any
	for _, answer := range p.answers {
		sequence = append(sequence, answer.asCase())
	}
	mockCase.add("sequence", sequence)
	return mockCase
}

// groupBy keeps the order in which each key first comes.
func groupBy(recordings []*recording, key func(*recording) string) (groups [][]*recording) {
	places := map[string]int{}
	for _, r := range recordings {
		place, seen := places[key(r)]
		if !seen {
			place, places[key(r)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], r)
	}
	return groups
}
