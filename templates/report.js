// Conveniences only: the report is complete without scripts.
const filter = document.querySelector("#filter select");
const links = [...document.querySelectorAll('a[href^="#"]')].map((link) => [link, link.hash]);
const targetOf = (hash) => document.getElementById(decodeURIComponent(hash.slice(1)));
const isHidden = (element) => Boolean(element?.closest("[hidden]"));

function applyFilter() {
  for (const part of document.querySelectorAll("[data-status]")) {
    part.hidden = filter.value !== "" && part.dataset.status !== filter.value;
  }
  for (const area of document.querySelectorAll(".area")) {
    area.hidden = filter.value !== "" && !area.querySelector("[data-status]:not([hidden])");
  }
  // A link to what is hidden becomes plain text, or leaves the contents.
  for (const [link, hash] of links) {
    const leadsNowhere = isHidden(targetOf(hash));
    if (leadsNowhere) link.removeAttribute("href");
    else link.href = hash;
    if (link.closest("nav")) link.parentNode.hidden = leadsNowhere;
  }
}

// Back can return to a place that the filter has hidden since.
function showTarget() {
  const target = targetOf(location.hash);
  if (!isHidden(target)) return;
  filter.value = "";
  applyFilter();
  target.scrollIntoView();
}

if (filter) {
  filter.parentNode.hidden = false;
  filter.addEventListener("change", applyFilter);
  addEventListener("hashchange", showTarget);
  // A browser restores the choice after Back, later than this event and without one of its own.
  addEventListener("pageshow", () => setTimeout(applyFilter));
}

// For browsers in which a style cannot unfold a table.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const table of folded) table.open = true;
});
addEventListener("afterprint", () => {
  for (const table of folded) table.open = false;
});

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
