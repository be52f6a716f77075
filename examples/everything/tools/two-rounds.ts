import { defineTool } from "mcptool";
import { form } from "./questions";

export default defineTool({
  description: "Asks two questions, one after the other",
  async handler(_, ctx) {
    const { step1 } = await ctx.ask({ step1: form("Step 1: What is your name?", { name: { type: "string" } }) });
    const { step2 } = await ctx.ask({ step2: form("Step 2: What is your favorite color?", { color: { type: "string" } }) });
    return `${step1.content?.name} likes ${step2.content?.color}`;
  },
});
