import { defineTool } from "mcptool";
import { form } from "./questions";

export default defineTool({
  description: "A prompt that asks the person for its context",
  async handler(_, ctx) {
    const { user_context } = await ctx.ask({ user_context: form("What context should the prompt use?", { context: { type: "string" } }) });
    return `Answer with this in mind: ${user_context.content?.context ?? "nothing"}`;
  },
});
