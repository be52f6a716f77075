package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

const freeTool = `tools:
  free: { description: Echoes, input: { text: string }, command: { argv: [/bin/echo, "{{ text }}"], sandbox: false } }
`

// sandboxRuntimeServer answers the same two calls with Anthropic's sandbox-runtime, used as a library.
const sandboxRuntimeServer = `
import { execFile } from "node:child_process"
import { createInterface } from "node:readline"
import { pathToFileURL } from "node:url"
import { promisify } from "node:util"
const { SandboxManager } = await import(pathToFileURL(process.argv[1] + "/dist/index.js"))
await SandboxManager.initialize({
  network: { allowedDomains: ["api.example.com"], deniedDomains: [] },
  filesystem: { allowWrite: ["."], denyRead: [".env"], denyWrite: [] },
})
const run = promisify(execFile)
const tools = {
  free: () => run("/bin/echo", ["said"]),
  run_command: async () => {
    const ran = await run("/bin/sh", ["-c", await SandboxManager.wrapWithSandbox("/bin/echo said")])
    SandboxManager.cleanupAfterCommand()
    return ran
  },
}
for await (const line of createInterface({ input: process.stdin })) {
  const { id, params } = JSON.parse(line)
  if (id === undefined) continue
  const text = JSON.stringify(await tools[params.name]?.())
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text }] } }))
}
await SandboxManager.reset()
`

var (
	freeEcho     = Call{"free", `{"text":"said"}`, "said"}
	confinedEcho = Call{"run_command", `{"command":"/bin/echo","args":["said"]}`, `said\\n`}
)

func init() {
	register("command/unsandboxed", func(b *Bench) {
		dir := b.Tools(freeTool)
		bare := func() error { return printed(b.Command(dir, "/bin/echo", "said"), "said") }
		times := b.Latencies(b.Serve(dir).Op(freeEcho), bare)
		b.Added("a call of /bin/echo", times[0], "bare exec", times[1], "ms", AtMost(0.3))
	})
	register("command/sandbox", sandboxRow)
	register("command/excludes", excludesRow)
}

func (b *Bench) serveUnder(mechanism, dir string) *Stdio {
	b.Env = append(b.Env, "MCPTOOL_SANDBOX="+mechanism)
	return b.Serve(dir)
}

// sandboxRow runs with an allowlist on, in a repository of 100,000 files.
func sandboxRow(b *Bench) {
	files := Files{"tools.yaml": freeTool + "run_command: { network: [api.example.com], exclude: [.env] }", ".env": "KEY=1"}
	for i := range 100_000 {
		files[fmt.Sprintf("src/%d/%d/%d.js", i/2000, i/20%100, i%20)] = ""
	}
	dir := b.Project(files)
	check(printed(b.Command(dir, "git", "init"), "Initialized"))
	landlock, bubblewrap := b.serveUnder("landlock", dir), b.serveUnder("bubblewrap", dir)
	ops := []Op{landlock.Op(freeEcho), landlock.Op(confinedEcho), bubblewrap.Op(confinedEcho)}
	if b.SandboxRuntime != "" {
		peer := b.Connect(b.Command(dir, "node", "--input-type=module", "-e", sandboxRuntimeServer, must(filepath.Abs(b.SandboxRuntime))))
		ops = append(ops, peer.Op(freeEcho), peer.Op(confinedEcho))
	}
	times := b.Latencies(ops...)
	b.Added("Landlock", times[1], "unsandboxed", times[0], "ms", AtMost(10))
	b.Added("bubblewrap", times[2], "unsandboxed", times[0], "ms", AtMost(20))
	if b.SandboxRuntime == "" {
		fmt.Println("  not compared with sandbox-runtime: see -sandbox-runtime")
		return
	}
	b.Ratio("what Landlock adds", times[1]-times[0], "sandbox-runtime", times[4]-times[3], "ms", AtMost(0.5))
	b.Ratio("what bubblewrap adds", times[2]-times[0], "sandbox-runtime", times[4]-times[3], "ms", AtMost(0.5))
}

// excludesRow holds the cost of excludes to their number.
func excludesRow(b *Bench) {
	excluding := func(count int) Op {
		files, names := Files{}, make([]string, count)
		for i := range names {
			names[i] = fmt.Sprintf("keys/%d", i)
			files[names[i]] = ""
		}
		files["tools.yaml"] = "run_command: { exclude: [" + strings.Join(names, ", ") + "] }"
		return b.serveUnder("bubblewrap", b.Project(files)).Op(confinedEcho)
	}
	times := b.Latencies(excluding(50), excluding(500), excluding(3000))
	b.Ratio("bubblewrap, 500 excludes", times[1], "50", times[0], "ms", AtMost(10))
	b.Ratio("bubblewrap, 3,000 excludes", times[2], "500", times[1], "ms", AtMost(6).Floor(9))
}
