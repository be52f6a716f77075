import { defineTool } from "mcptool";
import { yourName } from "./questions";

export default defineTool({
  description: "A task that asks two questions at once",
  async handler(_, ctx) {
    const { host, guest } = await ctx.ask({ host: yourName, guest: yourName });
    return `${host.content?.name} meets ${guest.content?.name}`;
  },
});
