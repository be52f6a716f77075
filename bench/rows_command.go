package main

func init() {
	const tools = `tools:
  free: { description: Echoes, input: { text: string }, command: [/bin/echo, "{{ text }}"] }
  confined: { description: Echoes, input: { text: string }, command: { argv: [/bin/echo, "{{ text }}"], sandbox: true } }
`
	free, confined := Call{"free", `{"text":"said"}`, "said"}, Call{"confined", `{"text":"said"}`, "said"}
	register("command/unsandboxed", func(b *Bench) {
		dir := b.Tools(tools)
		bare := func() error { return printed(b.Command(dir, "/bin/echo", "said"), "said") }
		times := b.Latencies(b.Serve(dir).Op(free), bare)
		b.Added("a call of /bin/echo", times[0], "bare exec", times[1], "ms", AtMost(0.3))
	})
	for _, row := range []struct {
		mechanism string
		most      float64
	}{{"landlock", 10}, {"bubblewrap", 20}} {
		register("command/"+row.mechanism, func(b *Bench) {
			b.Env = append(b.Env, "MCPTOOL_SANDBOX="+row.mechanism)
			s := b.Serve(b.Tools(tools))
			times := b.Latencies(s.Op(confined), s.Op(free))
			b.Added("a call of /bin/echo", times[0], "unsandboxed", times[1], "ms", AtMost(row.most))
		})
	}
}
