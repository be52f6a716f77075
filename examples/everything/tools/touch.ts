import { defineTool } from "mcptool";

export default defineTool({
  description: "Changes test://watched-resource, so that its subscribers are told",
  handler(_, ctx) {
    ctx.setState({ revision: ctx.state.revision + 1 });
    return `Now at revision ${ctx.state.revision}`;
  },
});
