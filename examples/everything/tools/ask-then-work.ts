import { defineTool } from "mcptool";
import { yourName } from "./questions";

export default defineTool({
  description: "Asks for a name first, and then goes on as a task",
  async handler(_, ctx) {
    const { user_name } = await ctx.ask({ user_name: yourName });
    ctx.task();
    await ctx.sleep(100);
    return `The report for ${user_name.content?.name ?? "a stranger"} is ready`;
  },
});
