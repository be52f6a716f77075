import { defineTool } from "mcptool";
import { yourName } from "./questions";

export default defineTool({
  description: "Asks for the person's name, and greets them",
  async handler(_, ctx) {
    const { user_name } = await ctx.ask({ user_name: yourName });
    return `Hello, ${user_name.content?.name ?? "stranger"}!`;
  },
});
