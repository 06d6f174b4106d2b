// The example browser.

const HUES = [215, 140, 40, 300, 185, 5, 85, 260];
const [search, only, tally, matches, panel] =
  ["search", "only", "tally", "matches", "row"].map((id) => document.getElementById(id));

const rows = new Map(data.map((row) => [row.number, row]));
for (const row of rows.values()) {
  const table = row.fields.flatMap((field) => [field.entity, field.key, ...field.tokens]);
  row.text = fold([row.id, row.split, row.title, row.infobox, row.sentence, ...row.tokens, ...table].join(" "));
  row.name = row.title || row.id || `row ${row.number}`;
}

function badge(finding) {
  return element("span", document.querySelector(`#${finding} .badge`).className, finding);
}

function opener(tag, row) {
  const made = element(tag, "", row.name);
  made.dataset.row = row.number;
  return made;
}

// `links` holds the steps of the plan that point into these tokens, and `place` says at which.
function painted(row, tokens, links, place) {
  const mentioned = [...new Set(row.links.map(([field]) => field))];
  return tokens.flatMap((token, index) => {
    const here = links.filter((link) => place(link) === index);
    if (!here.length) return [token, " "];
    const mark = element("mark", "", token);
    mark.dataset.token = here[0].slice(0, 2).join(":");
    mark.title = row.fields[here[0][0]].key;
    mark.tabIndex = 0;
    mark.style.setProperty("--hue", HUES[mentioned.indexOf(here[0][0]) % HUES.length]);
    return [mark, " "];
  });
}

function fieldLine(row, field, index) {
  const links = row.links.filter((link) => link[0] === index);
  const name = element("th", "", [field.entity, field.key].filter(Boolean).join(" · "));
  const tokens = painted(row, field.tokens, links, (link) => link[1]);
  return element("tr", "", name, element("td", "", ...tokens, ...field.findings.map(badge)));
}

function show(row) {
  for (const button of matches.children) button.ariaCurrent = Number(button.dataset.row) === row.number;
  const facts = [row.id, row.split, row.infobox, `coverage ${row.coverage}`].filter(Boolean).join(" · ");
  const notes = row.findings.map(badge);
  if (row.twin !== null) notes.push("Twin: ", Object.assign(opener("a", rows.get(row.twin)), { href: "#rows" }));
  panel.replaceChildren(
    element("h3", "", row.name),
    element("p", "quiet", facts),
    element("div", "", ...notes),
    element("p", "sentence", ...painted(row, row.tokens, row.links, (link) => link[2])),
    element("table", "", ...row.fields.map((field, index) => fieldLine(row, field, index))),
    element("p", "quiet", row.omitted_fields ? `and ${row.omitted_fields} more fields` : ""),
  );
  panel.scrollTop = 0;
}

function list() {
  const found = searched(data, search.value).filter((row) => !only.value || row.findings.includes(only.value));
  tally.textContent = `${found.length} of ${rows.size} rows`;
  matches.replaceChildren(...found.map((row) => opener("button", row)));
  if (found.length) show(found[0]);
  else panel.replaceChildren(element("p", "quiet", "No row in this report matches."));
}

function light({ target }) {
  for (const mark of panel.querySelectorAll("mark")) {
    mark.classList.toggle("lit", mark.dataset.token === target.dataset.token);
  }
}

search.addEventListener("input", list);
only.addEventListener("change", list);
panel.addEventListener("mouseover", light);
panel.addEventListener("focusin", light);
document.addEventListener("click", ({ target }) => {
  if (target.dataset.row) show(rows.get(Number(target.dataset.row)));
});
list();
