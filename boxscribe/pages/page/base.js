// Data reaches a page only as text nodes, never as HTML.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// The items whose `text`, which is folded, has every word of the query.
function searched(items, query) {
  const words = fold(query).split(/\s+/);
  return items.filter((item) => words.every((word) => item.text.includes(word)));
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

