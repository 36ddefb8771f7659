const filters = [...document.querySelectorAll("#filters select")];
const errors = [...document.querySelectorAll("#errors article")];

function applyFilters() {
  const chosen = filters.filter((filter) => filter.value);
  for (const error of errors) {
    error.hidden = chosen.some((filter) => error.dataset[filter.id] !== filter.value);
  }
  document.getElementById("shown").value = errors.filter((error) => !error.hidden).length;
}

document.getElementById("filters").addEventListener("change", applyFilters);
window.addEventListener("pageshow", applyFilters); // a reload keeps the selections
for (const link of document.querySelectorAll("table a")) {
  link.addEventListener("click", () => {
    for (const filter of filters) filter.value = link.dataset[filter.id] ?? "";
    applyFilters();
  });
}
