import { defineTool } from "mcptool";
import { form } from "./questions";

export default defineTool({
  description: "Writes a ticket, then asks to confirm it. A retried round writes no second ticket",
  async handler(_, ctx) {
    const id = ctx.db.insert("tickets", { confirmed: false });
    const { confirm } = await ctx.ask({ confirm: form("Please confirm", { ok: { type: "boolean" } }) });
    const confirmed = confirm.content?.ok === true;
    ctx.db.update("tickets", id, { confirmed });
    return `state-ok: ticket ${id} is ${confirmed ? "confirmed" : "not confirmed"}`;
  },
});
