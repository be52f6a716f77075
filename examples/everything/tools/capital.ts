import { defineTool } from "mcptool";
import { sample } from "./questions";

export default defineTool({
  description: "Asks the client's model a question",
  async handler(_, ctx) {
    const { capital_question } = await ctx.ask({ capital_question: sample("What is the capital of France?") });
    return `The model says: ${capital_question.content.text}`;
  },
});
