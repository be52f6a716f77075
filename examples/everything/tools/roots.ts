import { defineTool } from "mcptool";
import { roots } from "./questions";

export default defineTool({
  description: "Lists the client's roots",
  async handler(_, ctx) {
    const { client_roots } = await ctx.ask({ client_roots: roots });
    return `Roots: ${client_roots.roots.map((root) => root.uri).join(", ")}`;
  },
});
