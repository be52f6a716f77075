// A code editor: a transparent textarea over its coloured lines. The browser supplies selection, input methods and accessibility.

import type { Problem } from "../api.ts";
import { chord, div, h } from "../dom.ts";
import { partner } from "./brackets.ts";
import { type Suggester, Completion } from "./completion.ts";
import { Finder } from "./find.ts";
import type { Language } from "./highlight.ts";
import { History } from "./history.ts";
import { type Mark, Sheet, lineHeight } from "./sheet.ts";
import { type Cursor, type Stroke, breakLine, deleteBackward, indent, outdent, toggleComment, typeCharacter } from "./typing.ts";

/** The kinds of input of which several in a row are undone together. */
const runs = ["insertText", "insertCompositionText", "deleteContentBackward", "deleteContentForward"];

export class Editor {
  readonly input: HTMLTextAreaElement;
  readonly element: HTMLElement;
  readonly language: Language;
  private readonly changed: () => void;
  private readonly sheet: Sheet;
  private readonly completion: Completion;
  private readonly finder: Finder;
  /** There is none until the first text, which cannot be undone. */
  private history?: History;
  /** Where the last change left the caret. */
  private caret = 0;
  private closers = 0;
  private tabLeaves = false;

  constructor(label: string, language: Language, changed: () => void, suggest?: Suggester) {
    this.language = language;
    this.changed = changed;
    this.input = h("textarea", "", { label, spellcheck: false, autocapitalize: "off", autocomplete: "off" });
    this.input.setAttribute("aria-description", "Tab indents. Press Escape, then Tab, to leave.");
    this.sheet = new Sheet(this.input, language);
    this.completion = new Completion(this, suggest);
    this.finder = new Finder(this, () => this.draw());
    this.element = div("editor", this.finder.element, div("sheet", this.sheet.element, this.input));
    this.element.onkeydown = (event) => {
      if (!chord(event, "f") && !(event.ctrlKey && !event.metaKey && event.key === "h")) return;
      event.preventDefault();
      this.finder.open();
    };
    for (const name of ["scroll", "selectionchange", "keyup", "pointerup", "blur"]) this.input.addEventListener(name, () => this.draw());
    this.input.onkeydown = (event) => void (this.completion.handles(event) || this.press(event));
    this.input.onbeforeinput = (event) => this.intercept(event);
    // Tabbing through the page passes over the editor, until it is clicked or typed in.
    this.input.onfocus = () => (this.tabLeaves = true);
    this.input.onclick = () => (this.tabLeaves = false);
    this.input.oninput = (event) => {
      const { inputType, data } = event as InputEvent;
      if (inputType === "deleteContentForward") this.closers = 0;
      this.tabLeaves = false;
      this.take(runs.includes(inputType) ? inputType : "");
      this.completion.typed(data);
    };
    // The list of problems grows into the editor's space.
    new ResizeObserver(() => {
      this.layOut();
      if (document.activeElement === this.input) this.scrollTo(this.input.selectionEnd);
    }).observe(this.input);
  }

  get text() {
    return this.input.value;
  }

  /** Replaces the text in one step that can be undone. */
  set text(text: string) {
    this.history ??= new History(text);
    if (text === this.text) return;
    const { selectionStart, scrollTop } = this.input;
    this.input.value = text;
    this.input.setSelectionRange(selectionStart, selectionStart);
    this.closers = 0;
    this.take("");
    this.input.scrollTop = scrollTop;
  }

  apply({ from, to, text, select, closers = 0 }: Stroke, run = "") {
    this.input.setRangeText(text, from, to, "end");
    if (select) this.input.setSelectionRange(...select);
    this.closers = closers;
    this.take(run);
    this.scrollTo(this.input.selectionEnd);
    this.completion.close();
  }

  /** Puts text in place of what stands between an offset and the caret. */
  complete(from: number, text: string) {
    const { to, closers } = this.cursor();
    this.apply({ from, to, text, closers });
  }

  mark(problems: Problem[]) {
    this.sheet.problems = problems;
    this.input.ariaInvalid = String(problems.some((problem) => !problem.warning));
    this.draw();
  }

  select(from: number, to = from) {
    this.input.setSelectionRange(from, to);
    this.scrollTo(from, true);
  }

  /** Brings a line into view. With `focus`, the caret goes there too. */
  reveal(line: number, column = 1, focus = true) {
    this.layOut();
    const at = this.sheet.offsetOf(line, column);
    this.element.scrollIntoView({ block: "nearest" });
    if (focus) {
      this.input.setSelectionRange(at, at);
      this.input.focus();
    }
    this.scrollTo(at, true);
  }

  /** The corner of the window below the character at an offset. */
  cornerOf(offset: number) {
    const { top, left } = this.sheet.pointAt(offset);
    return { left, top: this.input.getBoundingClientRect().top + top + 1.5 * lineHeight - this.input.scrollTop };
  }

  /** Takes in the textarea's new text. */
  private take(run: string) {
    (this.history ??= new History("")).record(this.text, run);
    this.caret = this.input.selectionEnd;
    this.sheet.read(this.text);
    this.finder.search();
    this.layOut();
    this.changed();
  }

  private layOut() {
    this.element.style.setProperty("--digits", String(Math.max(2, String(this.sheet.lineCount).length)));
    this.input.parentElement!.style.setProperty("--rows", String(this.sheet.layOut()));
    this.draw();
  }

  private draw() {
    this.sheet.draw([...this.finder.marks, ...this.bracketMarks()].toSorted((a, b) => a.from - b.from));
  }

  private bracketMarks(): Mark[] {
    const { selectionStart: caret, selectionEnd } = this.input;
    for (const at of document.activeElement === this.input && caret === selectionEnd ? [caret - 1, caret] : []) {
      const other = partner(this.text, at, this.language);
      if (other !== undefined) return [at, other].map((from) => ({ from, to: from + 1, style: "bracket" }));
    }
    return [];
  }

  /** Scrolls as little as brings an offset into view, or with `jump`, until it stands well inside. */
  private scrollTo(offset: number, jump = false) {
    const { top } = this.sheet.pointAt(offset);
    const { scrollTop, clientHeight } = this.input;
    const nearest = Math.min(top, Math.max(scrollTop, top + 2 * lineHeight - clientHeight));
    if (nearest !== scrollTop) this.input.scrollTop = jump ? top - clientHeight / 3 : nearest;
    this.draw();
  }

  /** A caret that has been moved starts a new step, and leaves the closing brackets behind. */
  private cursor(): Cursor {
    const { selectionStart: from, selectionEnd: to } = this.input;
    if (from !== this.caret || to !== this.caret) {
      this.history?.endStep();
      this.closers = 0;
    }
    return { text: this.text, from, to, language: this.language, closers: this.closers };
  }

  private travel(back: boolean) {
    const edit = this.history?.travel(back);
    if (edit) this.apply(edit);
  }

  private intercept(event: InputEvent) {
    const { inputType, data } = event;
    if (inputType.startsWith("history")) {
      event.preventDefault();
      // An undo in another field comes here when that field has nothing left to undo.
      if (document.activeElement === this.input) this.travel(inputType === "historyUndo");
      return;
    }
    if (event.isComposing) return;
    const cursor = this.cursor();
    let stroke: Stroke | undefined;
    if (inputType === "insertText" && data?.length === 1) {
      if (/\S/.test(data) && /\s/.test(cursor.text.charAt(cursor.from - 1))) this.history?.endStep();
      stroke = typeCharacter(cursor, data);
    } else if (inputType === "insertLineBreak") {
      stroke = breakLine(cursor);
    } else if (inputType === "deleteContentBackward") {
      stroke = deleteBackward(cursor);
    }
    if (!stroke) return;
    event.preventDefault();
    this.tabLeaves = false;
    this.apply(stroke, runs.includes(inputType) ? inputType : "");
  }

  private press(event: KeyboardEvent) {
    if (event.isComposing) return;
    const plain = !event.ctrlKey && !event.metaKey && !event.altKey;
    let stroke: Stroke | undefined;
    if (chord(event, "z") || (chord(event, "y") && event.ctrlKey)) {
      this.travel(chord(event, "z") && !event.shiftKey);
    } else if (chord(event, "/")) {
      stroke = toggleComment(this.cursor());
    } else if (plain && event.key === "Tab" && !this.tabLeaves) {
      stroke = (event.shiftKey ? outdent : indent)(this.cursor());
    } else {
      this.tabLeaves ||= event.key === "Escape";
      return;
    }
    event.preventDefault();
    if (stroke) this.apply(stroke);
  }
}
