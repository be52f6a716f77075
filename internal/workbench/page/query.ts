// Runs read-only SQL on the tables.

import { ask } from "./api.ts";
import { count, div, duration, fill, modifier, span } from "./dom.ts";
import { absent, recall, remember } from "./draft.ts";
import { Editor } from "./editor.ts";
import { grid } from "./grid.ts";
import { type View, heading, workspace } from "./shell.ts";
import { button, describe, empty, notice } from "./widgets.ts";

async function suggestNames(before: string) {
  if (/\b(from|join)\s+$/i.test(before)) return workspace.tables.map(({ name }) => ({ name }));
  return workspace.tables.flatMap((table) => table.columns.map(({ name, type }) => ({ name, signature: ` ${type}, in ${table.name}` })));
}

export function queryView(): View {
  const editor = new Editor("SQL", "sql", () => remember("query", { base: absent, text: editor.text }), suggestNames);
  const summary = span("grow muted");
  const body = div("scroll grow", empty("search", "Ask your tables", `One SELECT at a time; it cannot change anything. ${modifier}+Enter runs it.`));
  let running: AbortController | undefined;

  async function run() {
    running?.abort();
    const { signal } = (running = new AbortController());
    fill(summary, "Running…");
    try {
      const rows = await ask("table/query", { sql: editor.text }, signal);
      fill(summary, `${rows.truncated ? "The first " : ""}${count(rows.total, "row")} in ${duration(rows.ms)}`);
      fill(body, grid(rows));
    } catch (error) {
      if (signal.aborted) return;
      fill(summary);
      fill(body, notice("bad", describe(error)));
    }
  }

  const table = workspace.tables[0]?.name;
  editor.text = recall("query")?.text ?? (table ? `SELECT * FROM "${table}" LIMIT 20` : "SELECT 1 + 1 AS two");
  editor.element.classList.add("fitted");
  return { element: div("view", heading("tables", "Query", summary, button("Run", run, "primary", "play")), editor.element, body), refresh() {}, run };
}
