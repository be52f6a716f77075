import { defineTool } from "mcptool";

export default defineTool({
  description: "Sends three log messages while it runs",
  async handler(_, ctx) {
    ctx.log("Tool execution started");
    await ctx.sleep(50);
    ctx.log("Tool processing data");
    await ctx.sleep(50);
    ctx.log("Tool execution completed");
    return "Sent three log messages";
  },
});
