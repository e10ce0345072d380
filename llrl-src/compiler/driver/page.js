// Lights up, in every column, the rows that came from one line of the source.

const linesOf = (row) => row?.dataset.line.split("\t") ?? [];

const rowsOf = new Map();
for (const row of document.querySelectorAll("[data-line]")) {
  for (const line of linesOf(row)) {
    if (!rowsOf.has(line)) rowsOf.set(line, []);
    rowsOf.get(line).push(row);
  }
}

let lit = [];
let held = false;

// Each other column scrolls to its first row of that line, if that is out of sight.
function light(pointed) {
  const rows = linesOf(pointed).flatMap((line) => rowsOf.get(line));
  for (const row of lit) row.classList.remove("lit");
  lit = rows;
  document.querySelector("output").textContent = linesOf(pointed).join(", ");
  for (const row of rows) row.classList.add("lit");
  const scrolled = new Set([pointed?.parentNode]);
  for (const row of rows) {
    const column = row.parentNode;
    if (scrolled.has(column)) continue;
    scrolled.add(column);
    const top = row.offsetTop - column.scrollTop;
    if (top < 0 || top + row.offsetHeight > column.clientHeight) {
      column.scrollTop = row.offsetTop - column.clientHeight / 4;
    }
  }
}

addEventListener("mouseover", (event) => {
  if (!held) light(event.target.closest("[data-line]"));
});

addEventListener("click", (event) => {
  const heading = event.target.closest("button");
  if (heading) {
    heading.setAttribute("aria-expanded", heading.getAttribute("aria-expanded") === "false");
    return;
  }
  const row = event.target.closest("[data-line]");
  held = row !== null && !(held && lit.includes(row));
  light(row);
});
