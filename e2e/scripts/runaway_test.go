package scripts

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// runaways maps each script to what ends it, if that may come before its deadline.
var runaways = map[string]string{
	`for (;;) { try { for (;;) {} } catch {} }`:                        "timed out",
	`for (;;) await 0`:                                                 "timed out",
	`for (;;) new Promise(() => { for (;;) {} })`:                      "timed out",
	`const a = []; for (;;) a.push(new Array(1e5).fill(1))`:            "out of memory",
	`const f = () => f() + 1; return f()`:                              "stack overflow",
	`return /^(a+)+$/.test("a".repeat(50) + "b")`:                      "timed out",
	`return Array.prototype.includes.call({ length: 2 ** 53 - 1 }, 1)`: "timed out",
	`await new Promise(() => {})`:                                      "nothing can settle",
	`for (;;) try { ctx.db.query("SELECT 1") } catch {}`:               "timed out",
	`for (;;) ctx.sleep(1e9)`:                                          "at once",
	`ctx.db.query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n")`: "timed out",
}

// serveRunaways returns a server, and a function that runs every runaway at once beside other calls.
func serveRunaways(t *testing.T) (*testkit.Client, func()) {
	files, endings := testkit.Files{"fine.ts": `export default () => "fine"`}, map[string]string{}
	yaml := "tools:\n  fine: { script: fine.ts }\n"
	for body, ending := range runaways {
		name, timeout := fmt.Sprint("t", len(endings)), "20s"
		endings[name] = ending
		if ending == "timed out" {
			timeout = "1s"
		}
		files[name+".ts"] = "export default async (_, ctx) => { " + body + " }"
		yaml += fmt.Sprintf("  %s: { script: %[1]s.ts, timeout: %s }\n", name, timeout)
	}
	files["tools.yaml"] = yaml + users
	c := testkit.New(t, files).Serve()
	return c, func() {
		var running sync.WaitGroup
		for name, ending := range endings {
			running.Go(func() {
				if result, err := c.Try(name, ""); err != nil || !result.IsError || !strings.Contains(testkit.Text(result), ending) {
					t.Errorf("%s\n got %s, %v\nwant %s", files[name+".ts"], testkit.Text(result), err, ending)
				}
			})
		}
		for range 20 {
			c.Want("fine", "", "fine")
		}
		running.Wait()
		c.Want("fine", "", "fine")
	}
}

func TestRunawaysEndWhileOtherCallsGoOn(t *testing.T) {
	_, runAll := serveRunaways(t)
	runAll()
}

func TestWaitingForAPersonStopsTheClockButExcusesNoRunaway(t *testing.T) {
	const ask = `const asked = ctx.ask({ a: { method: "elicitation/create", params: { message: "?", requestedSchema: { type: "object", properties: {} } } } });`
	p := project(t, map[string]string{"a": ask + `return (await asked).a.action`, "b": ask + `await ctx.sleep(100); for (;;) {}`}, `
  waits: { script: tools/a.ts, timeout: 2s }
  spins: { script: tools/b.ts, timeout: 3s }`)
	asked, answer := make(chan struct{}, 2), make(chan struct{})
	c := p.ServeWith(testkit.ClientOptions{ClientOptions: mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked <- struct{}{}
			<-answer
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
	}})
	go func() {
		defer close(answer)
		<-asked
		if result, err := c.Try("spins", ""); err != nil || !strings.Contains(testkit.Text(result), "timeout") {
			t.Errorf("got %s, %v", testkit.Text(result), err)
		}
	}()
	c.Want("waits", "", "decline")
	<-answer
}
