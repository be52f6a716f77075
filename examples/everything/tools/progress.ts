import { defineTool } from "mcptool";

export default defineTool({
  description: "Reports progress three times",
  async handler(_, ctx) {
    for (const percent of [0, 50, 100]) {
      ctx.progress(percent, 100, `${percent}% done`);
      await ctx.sleep(50);
    }
    return "Finished";
  },
});
