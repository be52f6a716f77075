// Rows as a table.

import type { Rows } from "./api.ts";
import { type Child, h, span } from "./dom.ts";
import { items, members, plain } from "./json.ts";
import { fillLazily, keyed } from "./widgets.ts";

export type Row = Map<string, string>;

function cell(json = "null") {
  const text = plain(json);
  const style = json === "null" ? "muted" : /^-?\d/.test(json) ? "number" : json.startsWith('"') ? "" : "mono";
  return h("td", style, {}, text.length > 300 ? text.slice(0, 300) + "…" : text);
}

export function grid({ columns, rows }: Rows, types = new Map<string, string>(), actions?: (row: Row) => Child, open?: (row: Row) => unknown) {
  const all = items(rows);
  const numeric = (name: string) => /^-?\d/.test(members(all[0]).get(name) ?? "");
  const body = h("tbody");
  fillLazily(body, all, (text) => {
    const row = members(text);
    return keyed(row.get("id") ?? "", h("tr", "", { ondblclick: () => open?.(row) }, columns.map((name) => cell(row.get(name))), h("td", "row-actions", {}, actions?.(row))));
  });
  const titles = columns.map((name) => h("th", numeric(name) ? "number" : "", { scope: "col" }, name, span("muted", types.get(name))));
  return h("table", "grid", {}, h("thead", "", {}, h("tr", "", {}, titles, h("td", "row-actions"))), body);
}
