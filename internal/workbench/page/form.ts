// A form made from a JSON Schema. It reads and writes each value as JSON text.

import { h, span } from "./dom.ts";
import { isJSON, items, members, object, plain } from "./json.ts";
import { field, select } from "./widgets.ts";

export interface Control {
  element: HTMLElement;
  /** The value as JSON, or undefined when it is left empty. */
  read(): string | undefined;
}

const fail = (message: string): never => {
  throw new Error(message);
};

export function control(name: string, type: string, json: string | undefined, placeholder = "", choices?: string[]): Control {
  choices ??= type === "boolean" ? ["true", "false"] : undefined;
  if (choices) {
    const element = select(name, [["", placeholder || "—"], ...choices.map((choice): [string, string] => [choice, plain(choice)])], json ?? "");
    element.name = name;
    return { element, read: () => element.value || undefined };
  }
  const properties = { name, placeholder, spellcheck: false, autocomplete: "off" as const };
  if (type === "integer" || type === "number") {
    const element = h("input", "mono", { ...properties, value: json ?? "" });
    const read = (text: string) => (/^-?\d/.test(text) && isJSON(text) ? text : fail(`${name} must be a number, such as 1200${type === "number" ? ".5" : ""}.`));
    return { element, read: () => (element.value.trim() ? read(element.value.trim().replace(/^\+/, "").replace(/^(-?)\./, "$10.")) : undefined) };
  }
  // A textarea, because an input would drop line breaks.
  const element = h("textarea", type === "string" ? "line" : "line mono", { ...properties, rows: 1, value: json === undefined ? "" : type === "string" ? plain(json) : json });
  element.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing || element.value.includes("\n")) return;
    event.preventDefault();
    element.form?.requestSubmit();
  };
  const initial = element.value;
  return {
    element,
    read() {
      const text = element.value;
      if (text === initial) return json;
      if (type === "string") return text ? JSON.stringify(text) : undefined;
      if (!text.trim()) return undefined;
      return isJSON(text) ? text : type === "any" ? JSON.stringify(text) : fail(`${name} must be JSON, such as ${type === "array" ? '["a", "b"]' : '{"key": "value"}'}.`);
    },
  };
}

export const typedField = (name: string, note: string, input: Control, help?: string) => field([span("mono", name), span("muted", note)], input.element, help);

/** The fields of a tool's arguments, filled from `values`. */
export function argumentForm(schema: string, values: string) {
  const root = members(schema);
  const given = members(values);
  const required: string[] = JSON.parse(root.get("required") ?? "[]");
  const fields = [...members(root.get("properties"))].map(([name, text]) => {
    const keywords = members(text);
    const types = [JSON.parse(keywords.get("type") ?? "[]")].flat().filter((type) => type !== "null");
    const type: string = types.length === 1 ? types[0] : "any";
    const hint = keywords.has("default") ? plain(keywords.get("default")!) : { array: "[ ]", object: "{ }" }[type];
    const input = control(name, type, given.get(name), hint, keywords.has("enum") ? items(keywords.get("enum")!) : undefined);
    const needed = required.includes(name);
    const element = typedField(name, needed ? type : `${type}, optional`, input, plain(keywords.get("description") ?? ""));
    return { name, element, read: () => input.read() ?? (needed && type === "string" ? '""' : undefined) };
  });
  return {
    elements: fields.map(({ element }) => element),
    read: () => object(fields.flatMap(({ name, read }): [string, string][] => {
      const json = read();
      return json === undefined ? [] : [[name, json]];
    })),
  };
}
