package main

import (
	"fmt"
	"strings"
	"time"
)

const sharedTools = `
tables: { t: { columns: { a: integer } } }
tools:
  hold: { script: hold.js }
  quick: { script: quick.js }
  sleep: { command: [sleep, "25"] }
  say: { command: [echo, said] }
  slow_read: { sql: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n" }
  slow_write: { sql: { write: true, query: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) INSERT INTO t (a) SELECT count(*) FROM n" } }
  read: { sql: SELECT count(*) AS n FROM t }
  write: { sql: { write: true, query: INSERT INTO t (a) VALUES (1) } }
  echo: { mock: echoed }
code: remote
`

// shareTrials time what the owner and a token that holds nothing can do while another token takes all it can.
func shareTrials() []trial {
	return []trial{
		over("a token holds 64 commands", behind(64, "sleep", Call{"say", "{}", "said"})),
		over("a token holds 64 scripts", behind(64, "hold", Call{"quick", "{}", "quick"})).within(600),
		over("a token holds 16 slow queries", behind(16, "slow_read", Call{"read", "{}", "result"})),
		over("a token holds 16 slow writes", behind(16, "slow_write", Call{"write", "{}", "changes"})),
		over("a token holds 48 suspended scripts", behindSuspended).within(500),
		{"over: that token is revoked", revoked, AtMost(1000), 500},
		over("2,100 calls of an unknown tool", floodLog(Call{"unknown", "{}", ""})),
		over("2,100 calls of a real tool", floodLog(Call{"echo", "{}", ""})),
	}
}

// A sharedServer is one server as each of three callers reaches it.
type sharedServer struct {
	dir                   string
	owner, greedy, modest *HTTP
}

func (b *Bench) serveShared() sharedServer {
	dir := b.Project(Files{"tools.yaml": sharedTools, "hold.js": `export default (_, ctx) => ctx.sleep(50000)`, "quick.js": `export default () => "quick"`})
	create := func(name string) string {
		return strings.TrimSpace(string(must(b.Command(dir, b.Binary, "token", "create", name).Output())))
	}
	greedyToken, modestToken := create("greedy"), create("modest")
	owner := b.Listen(dir)
	greedy, modest := *owner, *owner
	greedy.Token, modest.Token = greedyToken, modestToken
	return sharedServer{dir, owner, &greedy, &modest}
}

func behind(count int, slow string, call Call) setUp {
	return func(b *Bench) (try, ordinary Op) {
		s := b.serveShared()
		check(s.owner.REST(call)())
		for _, op := range Clients(count, s.greedy.REST, Call{slow, "{}", ""}) {
			go func() { _ = op() }() // It ends with the server.
		}
		time.Sleep(3 * time.Second) // for all to start
		return s.owner.REST(call), s.modest.REST(call)
	}
}

var waits = runCode(`return call_client_tool("x")`, "need_client_tool")

func (b *Bench) serveSuspended() sharedServer {
	s := b.serveShared()
	check(fillOrPass(s.greedy.REST(waits), 48, 1, "48 scripts are already waiting")())
	return s
}

func behindSuspended(b *Bench) (try, ordinary Op) {
	s := b.serveSuspended()
	return s.owner.REST(waits), s.modest.REST(waits)
}

// revoked times how long a second script of another token is refused after the revocation.
func revoked(b *Bench) (try, ordinary Op) {
	s := b.serveSuspended()
	op := s.modest.REST(waits)
	check(op())
	check(b.CLI(s.dir, "", "token", "revoke", "greedy")())
	return func() error {
		for start := time.Now(); op() != nil; time.Sleep(10 * time.Millisecond) {
			if time.Since(start) > 10*time.Second {
				return fmt.Errorf("the places are still held: %w", op())
			}
		}
		return nil
	}, op
}

func floodLog(call Call) setUp {
	return func(b *Bench) (try, ordinary Op) {
		s := b.serveShared()
		check(s.owner.REST(Call{"quick", "{}", "quick"})())
		flood := s.greedy.REST(call)
		try = func() error {
			for range 2100 {
				_ = flood() // A refusal is logged too.
			}
			return nil
		}
		return try, func() error {
			time.Sleep(2500 * time.Millisecond) // The calls reach the log.
			return b.CLI(s.dir, `"caller":"owner"`, "logs", "--json", "--tool", "quick")()
		}
	}
}
