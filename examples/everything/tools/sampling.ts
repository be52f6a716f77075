import { defineTool } from "mcptool";
import { sample } from "./questions";

export default defineTool({
  description: "Puts a prompt to the client's model",
  inputSchema: { type: "object", properties: { prompt: { type: "string" } }, required: ["prompt"] },
  async handler({ prompt }: { prompt: string }, ctx) {
    const { reply } = await ctx.ask({ reply: sample(prompt) });
    return `LLM response: ${reply.content.text}`;
  },
});
