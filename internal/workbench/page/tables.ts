// The Tables page: the list, and creating and extending tables.

import { type Column, ask, reference } from "./api.ts";
import { div, fill, h, span } from "./dom.ts";
import { queryView } from "./query.ts";
import { rowsView } from "./rows.ts";
import { type Page, go, item, listAndDetail, pinned, reload, workspace } from "./shell.ts";
import { button, empty, field, fillLazily, nameInput, prompt, select } from "./widgets.ts";

const queryRoute = "_query"; // no table's name starts with _
const identifier = () => nameInput("[a-zA-Z][a-zA-Z0-9_]*", "A letter, then letters, digits and _");

/** Asks for new columns: of the named table, or of a new one. */
async function defineColumns(table?: string) {
  const { columnTypes } = await reference();
  const name = identifier();
  const list = div("stack tight");
  const rows = new Set<() => Column>();
  const addRow = () => {
    const column = Object.assign(identifier(), { name: "column", placeholder: "name", ariaLabel: "Column name" });
    const type = select("Column type", columnTypes.map((choice) => [choice, choice]));
    const read = () => ({ name: column.value, type: type.value });
    const row = div("actions", column, type, button("Remove the column", () => rows.delete(read) && row.remove(), "bare", "close"));
    rows.add(read);
    list.append(row);
    column.focus();
  };
  addRow();
  const body = [!table && field("Name", name), div("field", span("name", "Columns", span("muted", "every table also has an id")), list), div("", button("Add a column", addRow, "quiet", "plus"))];
  await prompt(table ? `Add columns to ${table}` : "New table", body, table ? "Add" : "Create", async () => {
    if (!table && workspace.tables.some((other) => other.name === name.value)) throw new Error(`There is already a table named ${name.value}.`);
    await ask("table/write", { name: table ?? name.value, columns: [...rows].map((read) => read()) });
    await reload();
    go("tables", table ?? name.value);
  });
}

export function tablesPage(): Page {
  const list = h("nav", "items", { label: "Tables" });
  const extra = div("list-foot flush");
  const create = (text: string) => button(text, () => defineColumns(), "primary", "plus");
  const chosen = (name: string) => name || (workspace.tables[0]?.name ?? "");
  return listAndDetail([div("bar", h("h2", "grow", {}, "Tables"), create("New")), list, extra], (current) => {
    fillLazily(list, workspace.tables, ({ name, columns }) => item("tables", name, chosen(current), span("mono clip", name), columns.map((column) => column.name).join(", ")));
    if (!list.firstChild) fill(list, h("p", "item muted", {}, "No tables yet."));
    fill(extra, pinned("tables", queryRoute, current, "search", "Query"));
  }, (name) => {
    if (name === queryRoute) return queryView();
    if (workspace.tables.some((table) => table.name === chosen(name))) return rowsView(chosen(name), () => defineColumns(chosen(name)));
    return { element: empty("tables", name ? "No such table" : "No tables yet", "Tables hold the data that sql and script tools read and write. They are kept in SQLite.", create("New table")) };
  });
}
