// A text that is being edited, and the version on disk that it started from.

import type { Stored } from "./api.ts";
import type { Suggester } from "./completion.ts";
import { div, fill, h } from "./dom.ts";
import { Editor } from "./editor.ts";
import { type Language, code } from "./highlight.ts";
import { workspace } from "./shell.ts";
import { button, dialog, notice } from "./widgets.ts";

interface Unsaved { base: Stored; text: string }

// Unsaved text outlives the tab. What the browser has no room for stays here, and guards against closing it.
const overflow = new Map<string, Unsaved>();
addEventListener("beforeunload", (event) => overflow.size > 0 && event.preventDefault());

const slot = (id: string) => `draft ${workspace.path} ${id}`;

export function remember(id: string, unsaved?: Unsaved) {
  overflow.delete(slot(id));
  localStorage.removeItem(slot(id));
  try {
    if (unsaved) localStorage.setItem(slot(id), JSON.stringify(unsaved));
  } catch {
    overflow.set(slot(id), unsaved!);
  }
}

export const recall = (id: string): Unsaved | undefined => overflow.get(slot(id)) ?? JSON.parse(localStorage.getItem(slot(id)) ?? "null") ?? undefined;

/** What follows `prefix` in the id of each unsaved text. */
export const unsavedUnder = (prefix: string) =>
  [...Object.keys(localStorage), ...overflow.keys()].filter((key) => key.startsWith(slot(prefix))).map((key) => key.slice(slot(prefix).length));

export const absent: Stored = { text: "", version: "" };

export class Draft {
  readonly editor: Editor;
  /** Holds the question of which version to keep, while there are two. */
  readonly conflict = div("");
  private readonly id: string;
  private readonly language: Language;
  private readonly changed: () => void;
  private base = absent;
  private disk = absent;
  private sending?: string;
  private remembered = false;

  constructor(id: string, label: string, language: Language, changed: () => void, suggest: Suggester) {
    this.id = id;
    this.language = language;
    this.changed = changed;
    this.editor = new Editor(label, language, () => this.settle(), suggest);
    const unsaved = recall(id);
    if (unsaved) {
      this.base = this.disk = unsaved.base;
      this.editor.text = unsaved.text;
      this.remembered = true;
    }
  }

  get dirty() {
    return this.editor.text !== this.base.text;
  }

  get conflicted() {
    return this.base.version !== this.disk.version;
  }

  /** The text, with the version that it would replace. */
  get edit(): Stored {
    return { text: this.editor.text, version: this.base.version };
  }

  /** Takes in what is on disk now. It replaces the editor's text only when none of that is unsaved. */
  follow(disk: Stored) {
    if (this.sending !== undefined || (disk.version === this.disk.version && !this.conflicted)) return;
    this.disk = disk;
    if (!this.dirty) this.editor.text = disk.text;
    if (this.editor.text === disk.text) this.base = disk;
    this.settle();
  }

  /** Makes the text the first version of a file that does not exist yet. */
  startNew(text: string) {
    this.base = this.disk = absent;
    this.editor.text = text;
    this.settle();
  }

  /** Waits for a save of the present text. What is typed meanwhile stays unsaved. */
  async saving(stored: Promise<Stored | undefined>) {
    this.sending = this.editor.text;
    try {
      const disk = await stored;
      if (!disk) return;
      if (this.editor.text === this.sending) this.editor.text = disk.text;
      this.base = this.disk = disk;
      this.settle();
    } finally {
      this.sending = undefined;
    }
  }

  revert() {
    this.base = this.disk;
    this.editor.text = this.disk.text;
    this.settle();
  }

  private keepMine() {
    this.base = this.disk;
    this.settle();
  }

  private compare() {
    const side = (title: string, text: string) => div("stack", h("h3", "", {}, title), code(text, this.language));
    dialog("wide", "Two versions", div("columns pad", side("On disk", this.disk.text), side("Yours, unsaved", this.editor.text)));
  }

  private settle() {
    // An editor with nothing unsaved leaves alone what another tab has stored.
    if (this.dirty || this.remembered) remember(this.id, this.dirty ? { base: this.base, text: this.editor.text } : undefined);
    this.remembered = this.dirty;
    const gone = this.disk.version === "";
    fill(this.conflict, this.conflicted && notice("warn", `This was ${gone ? "deleted" : "changed"} on disk while you were editing it.`,
      !gone && button("Compare", () => this.compare()),
      button(gone ? "Discard mine" : "Take the disk's", () => this.revert()),
      button("Keep mine", () => this.keepMine())));
    this.changed();
  }
}
