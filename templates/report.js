// Conveniences only: the report is complete without scripts.
const filter = document.getElementById("filter");
if (filter) {
  filter.hidden = false;
  filter.addEventListener("change", ({ target }) => {
    for (const part of document.querySelectorAll("[data-status]")) {
      part.hidden = target.value !== "" && part.dataset.status !== target.value;
    }
    for (const area of document.querySelectorAll(".area")) {
      area.hidden = !area.querySelector("[data-status]:not([hidden])");
    }
  });
}

function sortBy(head) {
  const body = head.closest("table").tBodies[0];
  const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of head.parentNode.children) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[head.cellIndex]);
    if ("n" in a.dataset && "n" in b.dataset) return sign * (a.dataset.n - b.dataset.n);
    // Cells without a number go last either way.
    const numbersFirst = ("n" in b.dataset) - ("n" in a.dataset);
    const byText = a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    return numbersFirst || sign * byText;
  });
  body.append(...rows);
}

for (const head of document.querySelectorAll("table.data th")) {
  head.tabIndex = 0;
  head.addEventListener("click", () => sortBy(head));
  head.addEventListener("keydown", ({ key }) => key === "Enter" && sortBy(head));
}
