// The Groups page: which tools each endpoint serves, and how to connect to it.

import { type Group, type Listing, ask } from "./api.ts";
import { count, div, fill, h, span } from "./dom.ts";
import { code } from "./highlight.ts";
import { isJSON } from "./json.ts";
import { textOrJSON } from "./result.ts";
import { type Page, type View, address, go, heading, item, listAndDetail, pinned, reload, workspace } from "./shell.ts";
import { stateView } from "./state.ts";
import { badge, button, card, complain, copyButton, dialog, empty, field, fillLazily, keyed, nameInput, prompt, searchBox, select } from "./widgets.ts";

const stateRoute = "_state"; // no group's slug starts with _

function create() {
  const slug = nameInput(String.raw`[a-zA-Z0-9][a-zA-Z0-9_\-]*`, "Letters, digits, _ and -");
  const description = h("input", "", { name: "description", autocomplete: "off" });
  return prompt("New group", [field("Slug", slug, "Its endpoint is /mcp/SLUG."), field("Description", description)], "Create", async () => {
    await ask("group/create", { name: slug.value, description: description.value });
    await reload();
    go("groups", slug.value);
  });
}

const endpoint = (url: string, tag = "") => div("address", span("grow mono clip", url), tag && badge(tag, "warn"), copyButton("the URL", () => url));

const shellWord = (text: string) => (/^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`);

let chosenClient = "claude-code";

function connectCard({ slug, url, publicUrl }: Group, { configurations, tokenVariable, server }: Listing) {
  const client = select("Client", Object.keys(configurations).map((name) => [name, name]), chosenClient);
  const shown = div("stack tight");
  const draw = () => {
    const text = configurations[(chosenClient = client.value)];
    fill(shown,
      h("p", "muted", {}, "Make a token, and set it as ", h("code", "", {}, tokenVariable), " where the client starts:"),
      code(`mcptool token create NAME --group ${slug} --config ${shellWord(workspace.path)}`),
      h("p", "muted", {}, "Then add the server to the client:"),
      code(`mcptool install ${client.value} --name ${server} --url ${shellWord(url)}`),
      h("p", "muted", {}, "Or put this in its configuration yourself:"),
      code(text.trimEnd(), isJSON(text) ? "json" : undefined));
  };
  client.onchange = draw;
  draw();
  return card("Connect", [client, copyButton("the configuration", () => configurations[client.value])],
    div("stack pad", endpoint(url), publicUrl && endpoint(publicUrl, "public"), shown));
}

function groupView(group: Group): View {
  const { slug } = group;
  const choices = div("rows");
  const listed = div("rows");
  const connect = div("");
  const tally = span("muted");
  const search = searchBox("Filter tools", drawChoices);
  const pending = new Map<string, boolean>();
  let listing: Listing | undefined;
  let writing = Promise.resolve();

  const found = () => workspace.tools.filter((tool) => tool.editable && search.matches(tool.name, tool.kind, tool.description));

  function choose(names: string[], member: boolean) {
    for (const name of names) pending.set(name, member);
    writing = writing
      .then(() => ask("group/change", { name: slug, add: member ? names : [], remove: member ? [] : names }))
      .catch(complain).then(reload).catch(complain)
      .then(() => {
        for (const name of names) if (pending.get(name) === member) pending.delete(name);
        drawChoices();
      });
  }

  function drawChoices() {
    fillLazily(choices, found(), (tool) => {
      const box = h("input", "", { type: "checkbox", name: tool.name, checked: pending.get(tool.name) ?? tool.groups.includes(slug), onchange: () => choose([tool.name], box.checked) });
      return keyed(tool.name, h("label", "row", {}, box, span("mono", tool.name), span("grow muted clip", tool.description), !tool.enabled && badge("off")));
    });
    if (!choices.firstChild) fill(choices, h("p", "pad muted", {}, search.input.value ? "No tool matches." : ["No tools yet. ", h("a", "", { href: address("tools") }, "Write one")]));
  }

  async function refresh() {
    drawChoices();
    if (!workspace.groups.some((other) => other.slug === slug)) return go("groups");
    listing = await ask("group/list", { name: slug });
    if (!connect.firstChild) fill(connect, connectCard(group, listing));
    const entries = (json: string, tag: string) => (JSON.parse(json) as { name: string; description?: string }[]).map((entry) => ({ ...entry, tag }));
    const [tools, prompts, resources] = [entries(listing.tools, ""), entries(listing.prompts, "prompt"), entries(listing.resources, "resource")];
    fill(tally, [count(tools.length, "tool"), prompts.length && count(prompts.length, "prompt"), resources.length && count(resources.length, "resource")].filter(Boolean).join(", "));
    fillLazily(listed, [...tools, ...prompts, ...resources], ({ name, description, tag }) =>
      div("row", span("mono", name), span("grow muted clip", description), tag && badge(tag)));
    if (!listed.firstChild) fill(listed, h("p", "pad muted", {}, "This endpoint lists nothing."));
  }

  const remove = () => prompt(`Delete the group ${slug}?`, "Its endpoint stops answering. Its tools stay in the file; those in no other group are served nowhere.", "Delete", async () => {
    await ask("group/delete", { name: slug });
    await reload();
  }, "danger");
  const showJSON = () => dialog("wide", `tools/list of ${slug}`, div("pad scroll", textOrJSON(listing?.tools ?? "")));
  const every = (member: boolean) => () => choose(found().map((tool) => tool.name), member);

  refresh().catch(complain);
  return {
    refresh,
    element: div("view", heading("groups", span("mono", slug), span("grow muted clip", group.description), slug !== "default" && button("Delete", remove, "bare", "trash")),
      div("columns pad scroll canvas",
        div("stack",
          card("Tools", [search.element, button("All", every(true), "quiet"), button("None", every(false), "quiet")], choices),
          card(["Listed now ", tally], button("JSON", showJSON, "quiet"), listed,
            h("p", "foot muted", {}, "What this endpoint lists for the owner, in the present state."))),
        connect)),
  };
}

export function groupsPage(): Page {
  const list = h("nav", "items", { label: "Groups" });
  const extra = div("list-foot flush");
  return listAndDetail([div("bar", h("h2", "grow", {}, "Groups"), button("New", create, "primary", "plus")), list, extra], (current) => {
    fillLazily(list, workspace.groups, ({ slug, description, tools }) =>
      item("groups", slug, current || "default", [span("mono clip grow", slug), badge(count(tools, "tool"))], description || (slug === "default" ? "/mcp" : `/mcp/${slug}`)));
    fill(extra, pinned("groups", stateRoute, current, "state", "State"));
  }, (slug) => {
    const group = workspace.groups.find((candidate) => candidate.slug === (slug || "default"));
    if (slug === stateRoute) return stateView();
    return group ? groupView(group) : { element: div("view", heading("groups", slug), empty("search", "No such group", "A group is a set of tools with an endpoint of its own.", button("New group", create, "primary", "plus"))) };
  });
}
