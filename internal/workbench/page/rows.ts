// One table: paging through it, and adding, editing and deleting rows.

import { type Rows, ask } from "./api.ts";
import { count, div, fill, h, span } from "./dom.ts";
import { control, typedField } from "./form.ts";
import { type Row, grid } from "./grid.ts";
import { object } from "./json.ts";
import { type View, go, heading, reload, workspace } from "./shell.ts";
import { button, describe, empty, notice, prompt } from "./widgets.ts";

const pageSize = 50;
const schemaTypes: Record<string, string> = { text: "string", real: "number" };

export function rowsView(name: string, addColumns: () => unknown): View {
  const columns = () => workspace.tables.find((table) => table.name === name)?.columns;
  const body = div("scroll grow");
  const total = span("badges grow muted");
  const range = span("grow muted");
  const pageCount = span("muted");
  const number = h("input", "page", { type: "number", min: "1", label: "Page", onchange: () => load((Number(number.value) || 1) - 1) });
  const previous = button("Previous page", () => load(page - 1), "bare", "back");
  const next = button("Next page", () => load(page + 1), "bare", "next");
  let page = 0;
  let turn = 0;
  let shown: Rows | undefined;
  let drawn = "";

  async function load(wanted = page): Promise<void> {
    const declared = columns();
    if (!declared) return go("tables");
    const mine = ++turn;
    page = Math.max(0, Math.floor(wanted));
    try {
      const rows = await ask("table/page", { name, offset: page * pageSize, limit: pageSize });
      const pages = Math.max(1, Math.ceil(rows.total / pageSize));
      if (mine !== turn) return;
      if (page >= pages) return await load(pages - 1);
      shown = rows;
      fill(total, count(rows.total, "row"));
      fill(range, rows.total > 0 && `${(page * pageSize + 1).toLocaleString("en")}–${Math.min(rows.total, (page + 1) * pageSize).toLocaleString("en")}`);
      fill(pageCount, `of ${pages.toLocaleString("en")}`);
      number.value = String(page + 1);
      previous.disabled = page === 0;
      next.disabled = page === pages - 1;
      if (drawn === rows.columns.join() + rows.rows) return;
      drawn = rows.columns.join() + rows.rows;
      const actions = (row: Row) => [button(`Edit row ${row.get("id")}`, () => edit(row), "bare", "edit"), button(`Delete row ${row.get("id")}`, () => remove(row), "bare", "trash")];
      fill(body, rows.total > 0
        ? grid(rows, new Map(declared.map((column) => [column.name, column.type])), actions, edit)
        : empty("tables", "No rows yet", "Add one here, or let a tool insert them.", button("Add row", () => edit(), "", "plus")));
    } catch (error) {
      drawn = "";
      fill(body, notice("bad", describe(error)));
    }
  }

  function edit(row?: Row) {
    const fields = columns()!.map((column) => {
      const stored = row?.get(column.name) ?? "null";
      return { ...column, stored, input: control(column.name, schemaTypes[column.type] ?? column.type, stored === "null" ? undefined : stored, "null") };
    });
    return prompt(row ? `Edit row ${row.get("id")}` : `Add a row to ${name}`, fields.map((column) => typedField(column.name, column.type, column.input)), "Save", async () => {
      // Only what was edited is sent, so a tool's write to another column stays.
      const changed = fields.flatMap((column): [string, string][] => {
        const json = column.input.read() ?? "null";
        return json === column.stored ? [] : [[column.name, json]];
      });
      if (!row || changed.length > 0) await ask("row/write", { name, id: row?.get("id"), values: object(changed) });
      await load(row ? page : (shown?.total ?? 0) / pageSize);
    });
  }

  const remove = (row: Row) => prompt(`Delete row ${row.get("id")}?`, "This cannot be undone.", "Delete", async () => {
    await ask("row/delete", { name, id: row.get("id")! });
    await load();
  }, "danger");

  const drop = () => prompt(`Drop the table ${name}?`, `It is removed from ${workspace.file}, and its ${count(shown?.total ?? 0, "row")} deleted for good.`, "Drop", async () => {
    await ask("table/drop", { name });
    await reload();
  }, "danger");

  void load();
  return {
    element: div("view",
      heading("tables", span("mono", name), total, span("actions", button("Drop the table", drop, "bare", "trash"), button("Add columns", addColumns), button("Add row", () => edit(), "primary", "plus"))),
      body, div("bar pager", range, previous, number, pageCount, next)),
    refresh: () => load(),
    called: () => load(),
  };
}
