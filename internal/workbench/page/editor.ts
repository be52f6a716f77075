// A code editor: a transparent textarea over the coloured lines that are in view. The browser
// supplies selection, undo, input methods and accessibility.

import type { Problem } from "./api.ts";
import { type Suggester, Completion } from "./completion.ts";
import { div, fill, h, span } from "./dom.ts";
import { type Language, type Piece, highlight, paint } from "./highlight.ts";

const lineHeight = 20; // as in editor.css

export class Editor {
  readonly input: HTMLTextAreaElement;
  readonly element: HTMLElement;
  private readonly numbers = div("numbers");
  private readonly painted = div("painted");
  private readonly completion: Completion;
  private readonly language: Language;
  private lines = [""];
  private pieces: Piece[][] = [];
  private problems: Problem[] = [];
  private tabLeaves = false;

  constructor(label: string, language: Language, changed: () => void = () => {}, suggest?: Suggester) {
    this.language = language;
    this.input = h("textarea", "", { label, wrap: "off", spellcheck: false, autocapitalize: "off", autocomplete: "off" });
    this.input.setAttribute("aria-description", "Tab indents. Press Escape, then Tab, to leave.");
    this.completion = new Completion(this.input, (from, to, text) => this.replace(from, to, text), suggest);
    this.numbers.ariaHidden = this.painted.ariaHidden = "true";
    this.element = div("editor", div("gutter", this.numbers), div("sheet", this.painted, this.input));
    this.input.onscroll = () => this.draw();
    this.input.onkeydown = (event) => this.completion.handles(event) || this.press(event);
    this.input.onbeforeinput = (event) => this.breakLine(event);
    // Tabbing through the page passes over the editor, until it is clicked or typed in.
    this.input.onfocus = () => (this.tabLeaves = true);
    this.input.onclick = () => (this.tabLeaves = false);
    this.input.oninput = () => {
      this.tabLeaves = false;
      this.read();
      changed();
    };
    // The list of problems grows into the editor's space.
    new ResizeObserver(() => {
      this.keepCaretInView();
      this.draw();
    }).observe(this.input);
  }

  get text() {
    return this.input.value;
  }

  set text(text: string) {
    if (text === this.text) return;
    const { selectionStart, scrollTop } = this.input;
    this.input.value = text;
    this.read(); // before anything measures: it sizes the gutter, and a long text is slow to lay out twice
    this.input.setSelectionRange(selectionStart, selectionStart);
    this.input.scrollTop = scrollTop;
  }

  mark(problems: Problem[]) {
    this.problems = problems;
    this.input.ariaInvalid = String(problems.some((problem) => !problem.warning));
    this.draw();
  }

  reveal(line: number, column = 1) {
    const at = this.lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, this.offsetIn(line, column));
    this.input.focus();
    this.input.setSelectionRange(at, at);
    this.input.scrollTop = (line - 1) * lineHeight - this.input.clientHeight / 3;
  }

  /** The server counts columns in characters, and strings count UTF-16 units. */
  private offsetIn(line: number, column: number) {
    return Array.from(this.lines[line - 1] ?? "").slice(0, column - 1).join("").length;
  }

  private read() {
    this.lines = this.text.split("\n");
    this.pieces = this.language === "yaml" ? [] : highlight(this.text, this.language);
    this.element.style.setProperty("--lines", String(this.lines.length));
    this.element.style.setProperty("--digits", String(Math.max(2, String(this.lines.length).length)));
    this.draw();
  }

  private draw() {
    const { scrollTop, scrollLeft, clientHeight } = this.input;
    const first = Math.max(0, Math.floor(scrollTop / lineHeight) - 1);
    const rows = this.lines.slice(first, first + Math.ceil(clientHeight / lineHeight) + 2).map((text, i) => {
      const line = first + i + 1;
      const here = this.problems.filter((problem) => Math.min(problem.line ?? 0, this.lines.length) === line);
      const problem = here.find((candidate) => !candidate.warning) ?? here[0];
      const tone = problem ? (problem.warning ? "warn" : "bad") : "";
      const row = div(tone, paint(this.pieces[line - 1] ?? highlight(text, this.language)[0]));
      if (problem) {
        const start = this.offsetIn(line, problem.column ?? 1);
        const word = /^(?:[\w$]+|\S+)/.exec(text.slice(start))?.[0] ?? " ";
        row.append(span("remark", problem.message), span("squiggle", text.slice(0, start), h("u", "", {}, word)));
      }
      return [div(tone, String(line)), row];
    });
    fill(this.numbers, rows.map(([number]) => number));
    fill(this.painted, rows.map(([, row]) => row));
    this.numbers.style.translate = `0 ${first * lineHeight - scrollTop}px`;
    this.painted.style.translate = `${-scrollLeft}px ${first * lineHeight - scrollTop}px`;
  }

  private replace(from: number, to: number, text: string) {
    this.input.setSelectionRange(from, to);
    // Unlike setRangeText, this keeps the undo history.
    document.execCommand(text ? "insertText" : "delete", false, text);
  }

  /** Starts the next line as deep as this one, or deeper after what opens a block. */
  private breakLine(event: InputEvent) {
    if (event.inputType !== "insertLineBreak") return;
    event.preventDefault();
    const { selectionStart: from, selectionEnd: to } = this.input;
    const before = this.text.slice(this.text.slice(0, from).lastIndexOf("\n") + 1, from);
    const yaml = this.language === "yaml";
    const margin = (yaml ? /^ *(?:- (?=\w+:))?/ : /^\s*/).exec(before)![0].replace("-", " ");
    this.replace(from, to, "\n" + margin + ((yaml ? /(?::|: [|>]-?|[[{])\s*$/ : /[[{(]\s*$/).test(before) ? "  " : ""));
    this.keepCaretInView();
  }

  private keepCaretInView() {
    if (document.activeElement !== this.input) return;
    const bottom = (this.text.slice(0, this.input.selectionEnd).split("\n").length + 1) * lineHeight;
    this.input.scrollTop = Math.max(this.input.scrollTop, bottom - this.input.clientHeight);
  }

  private press(event: KeyboardEvent) {
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    const { selectionStart: from, selectionEnd: to } = this.input;
    const start = this.text.slice(0, from).lastIndexOf("\n") + 1;
    if (event.key === "Escape") {
      this.tabLeaves = true;
    } else if (event.key === "Tab" && !this.tabLeaves) {
      event.preventDefault();
      if (from === to && !event.shiftKey) return this.replace(from, to, "  ");
      const end = (this.text + "\n").indexOf("\n", Math.max(from, to - 1));
      const old = this.text.slice(start, end);
      const shifted = event.shiftKey ? old.replace(/^ {1,2}/gm, "") : old.replace(/^(?=.)/gm, "  ");
      if (shifted === old) return;
      this.replace(start, end, shifted);
      if (from !== to) this.input.setSelectionRange(start, start + shifted.length);
    }
  }
}
