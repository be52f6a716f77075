// A host of MCP Apps, made of the official client and bridge. It runs in a browser, once bundled.
// It calls the tool that the page's address names, and shows the tool's app in a sandboxed frame.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge, PostMessageTransport, RESOURCE_MIME_TYPE, getToolUiResourceUri, isToolVisibilityAppOnly,
} from "@modelcontextprotocol/ext-apps/app-bridge";

// The extension's policy for a page that declares no origins.
const policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

const query = new URLSearchParams(location.search);
const info = { name: "host", version: "1" };
const client = new Client(info, {
  capabilities: { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } } },
  versionNegotiation: { mode: query.has("sessions") ? "legacy" : "auto" },
});
await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", location.href)));

const { tools } = await client.listTools();
const name = query.get("tool") ?? "";
const uri = getToolUiResourceUri(tools.find((tool) => tool.name === name) ?? {}) ?? "";
const { contents: [page] } = await client.readResource({ uri });
if (page.mimeType !== RESOURCE_MIME_TYPE || !("text" in page)) throw new Error(`${uri} is no app`);

const frame = document.body.appendChild(document.createElement("iframe"));
frame.sandbox.add("allow-scripts");
const view = /** @type {Window} */ (frame.contentWindow);
const bridge = new AppBridge(client, info, { serverTools: {} }, { hostContext: { theme: "light" } });
bridge.onsizechange = ({ height }) => { frame.height = String(height); };
bridge.oninitialized = async () => {
  await bridge.sendToolInput({ arguments: {} });
  await bridge.sendToolResult(await client.callTool({ name, arguments: {} }));
};
await bridge.connect(new PostMessageTransport(view, view));
frame.srcdoc = page.text.replace("<meta", `<meta http-equiv="Content-Security-Policy" content="${policy}"><meta`);

Object.assign(window, { bridge, appOnly: tools.filter(isToolVisibilityAppOnly).map((tool) => tool.name) });
