// Builders for the three things that a server can ask a client.

export const form = (message: string, properties: Record<string, object>, required = Object.keys(properties)) =>
  ({ method: "elicitation/create", params: { message, requestedSchema: { type: "object", properties, required } } }) as const;

export const sample = (text: string, maxTokens = 100) => ({
  method: "sampling/createMessage" as const,
  params: { messages: [{ role: "user", content: { type: "text", text } }], maxTokens },
});

export const roots = { method: "roots/list", params: {} } as const;

export const yourName = form("What is your name?", { name: { type: "string" } });
