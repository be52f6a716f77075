// The list of suggestions that opens under the caret.

import { div, fill, h, span } from "./dom.ts";

export interface Suggestion { name: string; insert?: string; signature?: string; doc?: string }

/** Given the text before the word being typed and the text after it, says what may stand there. */
export type Suggester = (before: string, after: string) => Promise<Suggestion[]>;

let made = 0;

export class Completion {
  private readonly element = div("completion");
  private readonly input: HTMLTextAreaElement;
  private readonly replace: (from: number, to: number, text: string) => void;
  private readonly suggest?: Suggester;
  private readonly id = `completion-${++made}`;
  private choices: Suggestion[] = [];
  private chosen = 0;
  private start = 0;
  private inserting = false;

  constructor(input: HTMLTextAreaElement, replace: (from: number, to: number, text: string) => void, suggest?: Suggester) {
    this.input = input;
    this.replace = replace;
    this.suggest = suggest;
    this.element.onmousedown = (event) => event.preventDefault();
    for (const name of ["blur", "click", "wheel"]) input.addEventListener(name, () => this.close(), { passive: true });
    input.addEventListener("input", (event) => {
      const typed = (event as InputEvent).data;
      const continues = typed ? /^[\w.]$/.test(typed) : this.choices.length > 0;
      this.close();
      if (continues && !this.inserting) void this.open();
    });
  }

  /** Acts on a key that belongs to the list, and says whether it did. */
  handles(event: KeyboardEvent) {
    const total = this.choices.length;
    if (event.ctrlKey && event.key === " ") void this.open();
    else if (total === 0 || event.isComposing) return false;
    else if (event.key === "Escape") this.close();
    else if ((event.key === "Enter" && !event.ctrlKey && !event.metaKey) || event.key === "Tab") this.accept(this.chosen);
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") this.draw((this.chosen + (event.key === "ArrowUp" ? total - 1 : 1)) % total);
    else {
      if (/^(Arrow|Home|End|Page)/.test(event.key)) this.close();
      return false;
    }
    event.preventDefault();
    return true;
  }

  private async open() {
    const { value, selectionStart: caret } = this.input;
    const word = /\w*$/.exec(value.slice(Math.max(0, caret - 80), caret))![0];
    const all = (await this.suggest?.(value.slice(0, caret - word.length), value.slice(caret)).catch(() => [])) ?? [];
    if (value !== this.input.value || document.activeElement !== this.input) return;
    this.start = caret - word.length;
    this.choices = all.filter((choice) => choice.name.toLowerCase().startsWith(word.toLowerCase()));
    if (this.choices.length === 0 || this.choices.some((choice) => (choice.insert ?? choice.name) === word)) return this.close();
    document.body.append(this.element);
    this.draw(0);
    this.place(value.slice(0, this.start).split("\n"));
  }

  private place(lines: string[]) {
    const box = this.input.getBoundingClientRect();
    const style = getComputedStyle(this.input);
    const ruler = document.createElement("canvas").getContext("2d")!;
    ruler.font = `${style.fontSize} ${style.fontFamily}`;
    const left = box.left + ruler.measureText(lines.at(-1)!).width - this.input.scrollLeft;
    const top = box.top + parseFloat(style.paddingTop) + lines.length * parseFloat(style.lineHeight) - this.input.scrollTop + 2;
    const fits = top + this.element.offsetHeight + 40 < innerHeight;
    this.element.style.left = `${Math.max(4, Math.min(left, innerWidth - this.element.offsetWidth - 4))}px`;
    this.element.style.top = fits ? `${top}px` : "";
    this.element.style.bottom = fits ? "" : `${innerHeight - top + 24}px`;
  }

  private draw(chosen: number) {
    this.chosen = chosen;
    const options = this.choices.map((choice, i) =>
      h("div", "", { role: "option", id: `${this.id}-${i}`, ariaSelected: String(i === chosen), onclick: () => this.accept(i) }, choice.name, span("muted", choice.signature)));
    const { doc } = this.choices[chosen];
    fill(this.element, h("div", "options", { role: "listbox", id: this.id, label: "Suggestions" }, options), doc && h("p", "", {}, doc));
    options[chosen].scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-controls", this.id);
    this.input.setAttribute("aria-activedescendant", options[chosen].id);
  }

  private accept(index: number) {
    const { name, insert = name } = this.choices[index];
    this.inserting = true;
    this.replace(this.start, this.input.selectionStart, insert);
    this.inserting = false;
  }

  private close() {
    this.choices = [];
    this.element.remove();
    this.input.removeAttribute("aria-activedescendant");
  }
}
