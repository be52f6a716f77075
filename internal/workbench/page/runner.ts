// The test panel: calls a tool as its owner, and shows the result and its time.

import { type Outcome, type ToolDetail, type ToolSummary, Refusal, ask } from "./api.ts";
import { div, duration, fill, h, icon, modifier, span } from "./dom.ts";
import { argumentForm } from "./form.ts";
import { code } from "./highlight.ts";
import { isJSON, pretty } from "./json.ts";
import { resultBlocks } from "./result.ts";
import { badge, button, copyButton, describe, notice, prompt } from "./widgets.ts";

const lastArguments = new Map<string, string>();

/** Calls a tool, asking first if its definition says to. Resolves to undefined if the person declines. */
export async function runTool(name: string, args: string, group?: string, signal?: AbortSignal): Promise<Outcome | undefined> {
  const { confirm = false } = await ask("tool/read", { name });
  if (confirm && !(await prompt(`Run ${name}?`, ["This tool asks for confirmation before each call.", code(pretty(args), "json")], "Run", () => {}))) return undefined;
  return ask("tool/run", { name, arguments: args, group, confirmed: confirm }, signal);
}

export class Runner {
  readonly element: HTMLElement;
  private readonly name: string;
  private readonly save: () => Promise<void>;
  private readonly fields = div("stack");
  private readonly reach = div("reach muted");
  private readonly outcome = div("outcome stack");
  private readonly start = h("button", "button primary", { title: `${modifier}+Enter` });
  private readonly stop = button("Stop", () => this.running?.abort());
  private readonly json = h("textarea", "line mono", { label: "Arguments as JSON", spellcheck: false, rows: 4 });
  private readonly asJSON = h("input", "switch", { type: "checkbox", role: "switch", onchange: () => this.switchForm() });
  private form = argumentForm("{}", "{}");
  private schema?: string;
  private absence = "";
  private running?: AbortController;

  constructor(name: string, save: () => Promise<void>) {
    this.name = name;
    this.save = save;
    this.stop.hidden = true;
    this.outcome.role = "status";
    const form = h("form", "stack", {}, this.fields, div("actions", this.start, this.stop, h("kbd", "wide-only", {}, `${modifier} ↵`)));
    form.onsubmit = (event) => {
      event.preventDefault();
      void this.run();
    };
    this.element = h("section", "runner", { label: "Test" },
      div("bar caption", span("grow", "Test"), h("label", "inline", {}, this.asJSON, "JSON")),
      div("stack pad scroll", this.reach, form, this.outcome));
  }

  set unsaved(unsaved: boolean) {
    fill(this.start, icon("play"), unsaved ? "Save and run" : "Run");
  }

  describe({ inputSchema, reaches }: ToolDetail, tool?: ToolSummary) {
    const absence = inputSchema ? "" : tool?.loadError || (!tool ? "Save the tool to get a form for its arguments." : tool.enabled ? "This tool is not being served." : "Enable the tool to run it.");
    fill(this.reach, reaches && ["Reaches ", span("mono", reaches)]);
    if (inputSchema === this.schema && absence === this.absence) return;
    const values = this.typed();
    this.schema = inputSchema;
    this.absence = absence;
    this.draw(values);
  }

  /** The arguments so far, or the last ones that made sense. */
  private typed() {
    try {
      if (this.schema) this.read();
    } catch {
      // The mistake is reported when the tool is run.
    }
    return lastArguments.get(this.name) ?? "{}";
  }

  private read(asJSON = this.json.isConnected) {
    const text = asJSON ? this.json.value.trim() || "{}" : this.form.read();
    if (!isJSON(text) || !text.startsWith("{")) throw new Error("The arguments must be one JSON object.");
    lastArguments.set(this.name, text);
    return text;
  }

  private draw(values: string) {
    this.form = argumentForm(this.schema ?? "{}", values);
    this.json.value = pretty(values);
    const none = h("p", "muted", {}, this.absence || "It takes no arguments.");
    fill(this.fields, this.asJSON.checked ? this.json : this.form.elements.length > 0 ? this.form.elements : none);
  }

  private switchForm() {
    try {
      this.draw(this.read());
    } catch (error) {
      this.asJSON.checked = !this.asJSON.checked;
      fill(this.outcome, notice("bad", describe(error)));
    }
  }

  async run() {
    if (this.running) return;
    this.running = new AbortController();
    const slow = setTimeout(() => {
      this.stop.hidden = false;
      fill(this.outcome, span("muted", "Running…"));
    }, 300);
    try {
      const hadForm = this.schema !== undefined;
      await this.save();
      if (!hadForm && this.form.elements.length > 0) {
        fill(this.outcome);
        return this.fields.querySelector<HTMLElement>("input, textarea, select")?.focus();
      }
      const outcome = await runTool(this.name, this.read(), undefined, this.running.signal);
      const failed = outcome && JSON.parse(outcome.result).isError;
      fill(this.outcome, outcome && [
        div("actions", badge(failed ? "Error" : "Success", failed ? "bad" : "good"), span("grow muted", duration(outcome.ms)), copyButton("the whole result", () => pretty(outcome.result))),
        resultBlocks(outcome.result),
      ]);
    } catch (error) {
      fill(this.outcome, notice("bad", error instanceof Refusal && error.problems.length > 0 ? "Not saved: fix the errors first." : describe(error)));
    } finally {
      clearTimeout(slow);
      this.stop.hidden = true;
      this.running = undefined;
    }
  }
}
