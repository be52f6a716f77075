import { defineTool } from "mcptool";
import { form } from "./questions";

export default defineTool({
  description: "Asks the person for a user name and an email address",
  inputSchema: { type: "object", properties: { message: { type: "string" } }, required: ["message"] },
  async handler({ message }: { message: string }, ctx) {
    const { user } = await ctx.ask({
      user: form(message, {
        username: { type: "string", description: "Your user name" },
        email: { type: "string", description: "Your email address" },
      }),
    });
    return `User response: ${JSON.stringify(user)}`;
  },
});
