// Edits the server's state, which decides what `when:` shows.

import { ask } from "./api.ts";
import { div, h, span } from "./dom.ts";
import { Editor } from "./editor.ts";
import { isJSON, members, object, pretty } from "./json.ts";
import { type View, heading, reload, workspace } from "./shell.ts";
import { badge, button, toast } from "./widgets.ts";

let unapplied: { base: string; text: string } | undefined;

export function stateView(): View {
  const editor = new Editor("State as JSON", "json", changed);
  const unsaved = badge("Not applied", "warn");
  const revert = button("Revert", adopt);
  const apply = button("Apply", save, "primary");
  let base = unapplied?.base ?? pretty(workspace.state);

  function changed() {
    unapplied = editor.text === base ? undefined : { base, text: editor.text };
    unsaved.hidden = revert.hidden = apply.disabled = !unapplied;
  }

  function adopt() {
    editor.text = base = pretty(workspace.state);
    changed();
  }

  // Only the keys that were edited are sent, so what a script set meanwhile stays.
  async function save() {
    if (!isJSON(editor.text) || !editor.text.trimStart().startsWith("{")) throw new Error('The state must be one JSON object, such as {"phase": "ready"}.');
    const [before, after] = [members(base), members(editor.text)];
    const removed = [...before.keys()].filter((key) => !after.has(key)).map((key): [string, string] => [key, "null"]);
    await ask("state/set", { values: object([...[...after].filter(([key, json]) => before.get(key) !== json), ...removed]) });
    await reload();
    adopt();
    toast("State applied");
  }

  editor.text = unapplied?.text ?? base;
  changed();
  return {
    element: div("view", heading("groups", "State", unsaved, span("grow"), revert, apply),
      h("p", "bar caption", {}, "Expressions read this as $state. Clients hear at once when it changes what they see. It lasts until the server stops."), editor.element),
    refresh: () => unapplied || adopt(),
    save,
  };
}
