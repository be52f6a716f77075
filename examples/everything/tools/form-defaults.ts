import { defineTool } from "mcptool";
import { form } from "./questions";

export default defineTool({
  description: "Shows a form with a default for each type of field",
  async handler(_, ctx) {
    const fields = {
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    };
    const { profile } = await ctx.ask({ profile: form("Check this profile", fields, []) });
    return `Elicitation completed: action=${profile.action}, content=${JSON.stringify(profile.content ?? {})}`;
  },
});
