import { defineTool } from "mcptool";
import { form } from "./questions";

export default defineTool({
  description: "Shows a form with each way to offer choices",
  async handler(_, ctx) {
    const plain = { type: "string", enum: ["option1", "option2", "option3"] };
    const titled = ["First", "Second", "Third"].map((title, i) => ({ const: `value${i + 1}`, title }));
    const fields = {
      untitledSingle: plain,
      titledSingle: { type: "string", oneOf: titled },
      legacyEnum: { type: "string", enum: ["opt1", "opt2", "opt3"], enumNames: ["One", "Two", "Three"] },
      untitledMulti: { type: "array", items: plain },
      titledMulti: { type: "array", items: { anyOf: titled } },
    };
    const { choices } = await ctx.ask({ choices: form("Make your choices", fields, []) });
    return `Elicitation completed: action=${choices.action}, content=${JSON.stringify(choices.content ?? {})}`;
  },
});
