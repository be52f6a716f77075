import { defineTool } from "mcptool";
import { roots, sample, yourName } from "./questions";

export default defineTool({
  description: "Asks for elicitation, sampling and roots in one round",
  handler: (_, ctx) => ctx.ask({ user_name: yourName, greeting: sample("Generate a greeting", 50), client_roots: roots }),
});
