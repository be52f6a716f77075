import { defineTool } from "mcptool";

interface Order {
  customer: string;
  product: number;
  quantity: number;
}

const refuse = (text: string) => ({ isError: true, content: [{ type: "text", text }] });

export default defineTool({
  description: "Order a product",
  inputSchema: {
    type: "object",
    properties: {
      customer: { type: "string" },
      product: { type: "integer", description: "The product's id" },
      quantity: { type: "integer", minimum: 1, default: 1 },
    },
    required: ["customer", "product"],
    additionalProperties: false,
  },
  annotations: { destructiveHint: false, openWorldHint: false },
  async handler({ customer, product, quantity }: Order, ctx) {
    const [found] = ctx.db.query("SELECT name, price, stock FROM products WHERE id = ?", [product]);
    if (!found) return refuse(`There is no product ${product}`);

    // One statement checks and takes the stock, so two orders at once cannot both get the last one.
    const taken = await ctx.call("change_stock", { product, by: -quantity });
    if (taken.result.length === 0) return refuse(`Only ${found.stock} of ${found.name} left`);

    const total = found.price * quantity;
    return { order: ctx.db.insert("orders", { customer, product, quantity, total }), total };
  },
});
