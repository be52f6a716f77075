import { defineTool } from "mcptool";

export default defineTool({
  inputSchema: {
    type: "object",
    properties: { seconds: { type: "number", minimum: 0 }, label: { type: "string" } },
    required: ["seconds"],
  },
  async handler({ seconds, label = "the job" }: { seconds: number; label?: string }, ctx) {
    ctx.progress(0, seconds, `Computing ${label}`);
    await ctx.sleep(seconds * 1000);
    return `Finished ${label} after ${seconds} s`;
  },
});
