// Lists the modules of `searchIndex`, and searches it as one types. The query is kept in the
// address, as `?q=`.
"use strict";

const root = new URL(".", document.currentScript.src);
const input = document.getElementById("#search");
const results = document.getElementById("#results");
const article = document.querySelector("article");
const mostShown = 100;

// Lower is better, and -1 is no match. Instances come after other names that match as well.
function rank([name, sort, module, , summary], words) {
  const lower = name.toLowerCase();
  const query = words.join(" ");
  const everywhere = `${lower} ${module} ${summary}`.toLowerCase();
  const grade = [
    lower === query,
    lower.endsWith(`/${query}`),
    lower.startsWith(query),
    words.every((word) => lower.includes(word)),
    words.every((word) => everywhere.includes(word)),
  ].indexOf(true);
  return grade > 0 && sort === "instance" ? grade + 2.5 : grade;
}

function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function search() {
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  results.hidden = words.length === 0;
  article.hidden = !results.hidden;
  results.replaceChildren();
  if (results.hidden) return;
  const found = searchIndex
    .map((row) => [rank(row, words), row])
    .filter(([grade]) => grade >= 0)
    .sort(([a, [first]], [b, [second]]) => a - b || first.length - second.length);
  const cut = found.length > mostShown ? `, the first ${mostShown} shown` : "";
  add(results, "h1", `${found.length} found${cut}`);
  const table = add(results, "table");
  for (const [, [name, sort, module, address, summary]] of found.slice(0, mostShown)) {
    const row = add(table, "tr");
    const cell = add(row, "td");
    add(cell, "a", name).href = new URL(address, root);
    add(cell, "small", sort === "module" ? sort : `${sort} in ${module}`);
    const words = add(row, "td");
    summary.split("`").forEach((piece, index) => add(words, index % 2 ? "code" : "span", piece));
  }
}

// The module of this page is marked, and stands in the middle of a list that has to scroll.
function listModules() {
  const nav = document.querySelector("nav");
  const list = nav.querySelector("ul");
  const title = article.querySelector("h1").textContent;
  list.replaceChildren();
  for (const [name, sort, , address] of searchIndex) {
    if (sort !== "module") continue;
    const entry = add(list, "li");
    add(entry, "a", name).href = new URL(address, root);
    if (name === title) entry.setAttribute("aria-current", "page");
  }
  const current = list.querySelector("[aria-current]");
  if (current) nav.scrollTop = current.offsetTop - nav.clientHeight / 2;
}

function readAddress() {
  input.value = new URLSearchParams(location.search).get("q") ?? "";
  search();
}

input.addEventListener("input", () => {
  const query = input.value ? `?q=${encodeURIComponent(input.value)}` : "";
  history.replaceState(null, "", location.pathname + query);
  search();
});
document.addEventListener("keydown", (event) => {
  if (event.target === input) {
    if (event.key === "Enter") results.querySelector("a")?.click();
  } else if (event.key === "/") {
    event.preventDefault();
    input.focus();
  }
});
listModules();
readAddress();
