// The address holds the view, as #section?filter=value, and the page follows it.
const filters = [...document.querySelectorAll("#filters select")];
const errors = [...document.querySelectorAll("#errors article")];
const clear = document.getElementById("clear");

function address(section, valueOf) {
  const chosen = filters.map((filter) => [filter.id, valueOf(filter)]).filter(([, value]) => value);
  const url = new URL(location.href);
  url.hash = chosen.length ? `${section}?${new URLSearchParams(chosen)}` : section;
  return url.href;
}

function follow() {
  const [, section, query] = location.hash.match(/^#?([^?]*)(.*)/);
  const wanted = new URLSearchParams(query);
  for (const filter of filters) {
    const value = wanted.get(filter.id) ?? "";
    // A link made for another report shows no errors, rather than all of them.
    if (![...filter.options].some((option) => option.value === value)) filter.add(new Option(value, value));
    filter.value = value;
  }
  const chosen = filters.map((filter) => [filter.id, filter.value]).filter(([, value]) => value);
  // An error has two types where the gold and the found relation differ in it.
  const valuesOf = (error, name) => (name === "type" ? error.dataset.type.split("|") : [error.dataset[name]]);
  for (const error of errors) error.hidden = chosen.some(([name, value]) => !valuesOf(error, name).includes(value));
  document.getElementById("shown").value = errors.filter((error) => !error.hidden).length;
  clear.disabled = !chosen.length;
  for (const link of document.querySelectorAll("nav a")) {
    link.href = address(link.hash.slice(1).split("?")[0], (filter) => filter.value);
  }
  // On a reload or a step back, the browser returns to where the reader was.
  if (!history.state) {
    history.replaceState("visited", "");
    document.getElementById(section)?.scrollIntoView();
  }
}

function go(url) {
  history[url === location.href ? "replaceState" : "pushState"](null, "", url);
  follow();
}

for (const link of document.querySelectorAll("table a")) {
  link.href = address("errors", (filter) => link.dataset[filter.id]);
}
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
});
document.getElementById("filters").addEventListener("change", () => go(address("errors", (filter) => filter.value)));
clear.addEventListener("click", () => go(address("errors", () => "")));
window.addEventListener("popstate", follow);
follow();
