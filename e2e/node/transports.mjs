// Uses a server through each transport of the official clients, and prints what they saw.
// usage: MCPTOOL_TOKEN=... node transports.mjs BASE_URL
import * as current from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport as SSEV1 } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport as StreamableV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const mcp = new URL("/mcp", process.argv[2]);
const sse = new URL("/sse", process.argv[2]);
const options = { requestInit: { headers: { "x-auth-token": process.env.MCPTOOL_TOKEN ?? "" } } };
const info = { name: "typescript", version: "1" };

async function use(name, client, transport) {
  await client.connect(transport);
  const call = (params, settings) =>
    client instanceof ClientV1 ? client.callTool(params, undefined, settings) : client.callTool(params, settings);
  const { tools } = await client.listTools();

  const stop = new AbortController();
  let progress;
  const onprogress = (notice) => {
    progress = notice.message;
    stop.abort();
  };
  await call({ name: "steps" }, { signal: stop.signal, onprogress }).catch((error) => {
    if (!stop.signal.aborted) throw error;
  });
  // Closing the client would end the call too, so wait until the server has seen it cancelled.
  console.log(`${name} cancelled`);
  await new Promise((resume) => process.stdin.once("data", resume));

  const sum = await call({ name: "add", arguments: { a: 2, b: 3 } });
  console.log(name, client.getNegotiatedProtocolVersion?.() ?? "-", tools[0].name, progress, sum.content[0].text);
  await client.close();
}

const auto = new current.Client(info, { versionNegotiation: { mode: "auto" } });
const legacy = new current.Client(info, { versionNegotiation: { mode: "legacy" } });
await use("v2/auto", auto, new current.StreamableHTTPClientTransport(mcp, options));
await use("v2/session", legacy, new current.StreamableHTTPClientTransport(mcp, options));
await use("v2/sse", new current.Client(info), new current.SSEClientTransport(sse, options));
await use("v1/session", new ClientV1(info), new StreamableV1(mcp, options));
await use("v1/sse", new ClientV1(info), new SSEV1(sse, options));
process.stdin.destroy();
