"use strict";
// Sorts the table by the heading that is clicked. Empty entries go last either way.
const headings = [...document.querySelectorAll("#table thead th")];
const collator = new Intl.Collator("en", { numeric: true });

function keyOf(cell) {
  return "value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent;
}

function compare(a, b, sign) {
  if (a === "" || b === "") return (a === "") - (b === "");
  return sign * (typeof a === "number" ? (a > b) - (a < b) : collator.compare(a, b));
}

headings.forEach((heading, column) => {
  heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const rows = [...body.rows].map((row) => ({ row, key: keyOf(row.cells[column]) }));
    rows.sort((a, b) => compare(a.key, b.key, sign));
    body.replaceChildren(...rows.map(({ row }) => row));
  });
});
