// The tables, each with the systems' outputs side by side.

const AT_ONCE = 25;
const REASONS = {
  name: "The table lacks this name",
  number: "The table lacks this number",
  word: "The table lacks this word",
  role: "The table has this in another role",
};
const [search, only, tally, tables, more] =
  ["search", "only", "tally", "tables", "more"].map((id) => document.getElementById(id));

for (const table of data.tables) {
  const outputs = table.outputs.map((pieces) => pieces.map(([text]) => text).join(""));
  table.text = fold([table.id, table.title, ...table.kind, ...table.fields.flat(), ...table.references, ...outputs].join(" "));
}
let found = [];

const paragraph = (...children) => Object.assign(element("p", "", ...children), { dir: "auto" });

function output(table, system) {
  const pieces = table.outputs[system].map(([text, claim]) =>
    claim ? Object.assign(element("mark", "", text), { title: REASONS[claim] }) : text,
  );
  const score = element("span", "figure quiet", table.scores[system].toFixed(1));
  return element("div", "output", element("div", "", element("b", "", data.systems[system]), score), paragraph(...pieces));
}

function example(table) {
  const facts = table.fields.map(([key, value]) => element("tr", "", element("th", "", key), element("td", "", value)));
  const omitted = table.omitted_fields ? [element("p", "quiet", `and ${table.omitted_fields} more fields`)] : [];
  const count = table.references.length;
  const heading = element("summary", "", count > 1 ? `${count} references` : "Reference");
  const references = element("details", "quiet", heading, ...table.references.map((text) => paragraph(text)));
  references.open = count <= 3;
  return element(
    "article",
    "card example",
    element("h3", "", table.title, element("span", "quiet", [table.id, ...table.kind].join(" · "))),
    element("div", "facts", element("table", "", ...facts), ...omitted),
    element("div", "", element("div", "outputs", ...data.systems.map((_, system) => output(table, system))), references),
  );
}

function extend() {
  tables.append(...found.slice(tables.children.length, tables.children.length + AT_ONCE).map(example));
  more.hidden = tables.children.length >= found.length;
}

function list() {
  const isMarked = (table) => table.outputs[only.value].some(([, claim]) => claim);
  found = searched(data.tables, search.value).filter((table) => !only.value || isMarked(table));
  tally.textContent = `${found.length} of ${data.tables.length} tables`;
  tables.replaceChildren();
  extend();
}

search.addEventListener("input", list);
only.addEventListener("change", list);
more.addEventListener("click", extend);
list();
