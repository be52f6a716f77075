package main

import "fmt"

// floodingUpstream is a shell script. Before it answers its one call it sends a message many times, and reads nothing more.
const floodingUpstream = `read -r _; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{}}}'
read -r _; read -r _; echo '{"jsonrpc":"2.0","id":2,"result":{"tools":[{"name":"flood","inputSchema":{"type":"object"}}]}}'
read -r _; yes "$1" | head -n "$2"
echo '{"jsonrpc":"2.0","id":3,"result":{"content":[{"type":"text","text":"done"}]}}'
exec sleep 60`

func upstreamFloodTrials() []trial {
	flood := func(message string) setUp {
		return func(b *Bench) (try, ordinary Op) {
			s := b.Serve(b.gateway(echoTools, "sh", "-c", floodingUpstream, "sh", fmt.Sprintf(`{"jsonrpc":"2.0",%s}`, message), "150000"))
			return s.Op(Call{"flood", "{}", `"done"`}), s.Op(echo)
		}
	}
	return []trial{
		over("150,000 pings, unread", flood(`"id":1,"method":"ping"`)),
		over("150,000 other requests", flood(`"id":1,"method":"roots/list"`)),
		over("150,000 progress notices", flood(`"method":"notifications/progress","params":{"progressToken":3,"progress":1}`)),
	}
}
