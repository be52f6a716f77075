// Shows an MCP tool result.

import { type Child, h } from "./dom.ts";
import { code } from "./highlight.ts";
import { isJSON, pretty } from "./json.ts";

interface Block { type: string; text?: string; data?: string; mimeType?: string }

const longest = 500_000;

export function textOrJSON(text: string) {
  if (text.length > longest) return code(`${text.slice(0, longest)}\n… and ${(text.length - longest).toLocaleString("en")} more characters`);
  return isJSON(text) ? code(pretty(text), "json") : code(text);
}

function block(content: Block): Child {
  const src = `data:${content.mimeType};base64,${content.data}`;
  if (content.type === "image") return h("img", "media", { src, alt: "The image that the tool returned" });
  if (content.type === "audio") return h("audio", "media", { src, controls: true });
  return textOrJSON(content.type === "text" ? (content.text ?? "") : JSON.stringify(content));
}

export function resultBlocks(result: string): Child {
  const content: Block[] | undefined = isJSON(result) ? JSON.parse(result)?.content : undefined;
  return content?.length ? content.map(block) : textOrJSON(result);
}
