// Launches a server with one of the official clients, calls each listed tool, and prints what came back.
// Usage: example.mjs CLIENT CALLS COMMAND [ARGUMENT...], where CALLS maps tool names to arguments.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [which, calls, command, ...args] = process.argv.slice(2);
const identity = { name: "example", version: "1" };
const launch = { command, args, cwd: "/" };

async function connect() {
  if (which === "sdk") {
    const client = new OlderClient(identity);
    await client.connect(new OlderTransport(launch));
    return client;
  }
  const client = new Client(identity, which === "client" ? {} : { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(new StdioClientTransport(launch));
  return client;
}

const client = await connect();
const results = {};
for (const { name } of (await client.listTools()).tools) {
  results[name] = await client.callTool({ name, arguments: JSON.parse(calls)[name] ?? {} });
}
await client.close();
console.log(JSON.stringify(results));
