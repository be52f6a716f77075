import { defineTool } from "mcptool";

export default defineTool({
  description: "Flips one value of the state",
  handler({ key }: { key: string }, ctx) {
    const change = { [key]: !ctx.state[key] };
    ctx.setState(change);
    return change;
  },
});
