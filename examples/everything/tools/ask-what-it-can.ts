import { defineTool } from "mcptool";
import { roots, sample, yourName } from "./questions";

export default defineTool({
  description: "Asks for whatever the client says that it can give",
  handler(_, ctx) {
    const all = Object.entries({ elicitation: yourName, sampling: sample("Generate a greeting"), roots });
    return ctx.ask(Object.fromEntries(all.filter(([capability]) => capability in ctx.client.capabilities)));
  },
});
