// The whole file in one editor, for what has no page of its own and for mending a broken file.

import { ask } from "./api.ts";
import { div, h, modifier, span } from "./dom.ts";
import { Draft } from "./draft.ts";
import { suggestKeys } from "./keys.ts";
import { Problems } from "./problems.ts";
import { type Page, workspace } from "./shell.ts";
import { badge, button } from "./widgets.ts";

export function filePage(): Page {
  const draft = new Draft("file", workspace.file, "yaml", changed, suggestKeys([]));
  const problems = new Problems({ yaml: draft.editor }, async () => (await ask("file/check", draft.edit)).problems);
  const unsaved = badge("Unsaved", "warn");
  const revert = button("Revert", () => draft.revert());
  const saveButton = button("Save", save, "primary");
  saveButton.title = `${modifier}+S`;
  draft.editor.input.disabled = true; // until its text is here

  function changed() {
    unsaved.hidden = revert.hidden = saveButton.disabled = !draft.dirty;
    problems.checkSoon();
  }

  async function refresh() {
    const stored = await ask("file/read", {});
    Object.assign(draft.editor.input, { disabled: false, placeholder: "Empty for now. The file is created when you save." });
    draft.follow(stored);
    changed();
  }

  async function save() {
    if (draft.dirty) await problems.report(draft.saving(ask("file/save", draft.edit)));
  }

  changed();
  return {
    element: div("detail-pane", div("view",
      div("bar heading", h("h1", "mono", {}, workspace.file), unsaved, span("grow muted clip", workspace.path), revert, saveButton),
      draft.conflict, draft.editor.element, problems.element)),
    async show(line) {
      await refresh();
      if (line) draft.editor.reveal(Number(line));
    },
    refresh,
    save,
  };
}
