// Hides the marks that the filters rule out. Each choice is counted under the other filters.
const form = byId("filters");
const MOST_CLASSES = 12; // that get a box; the list of senses has them all
const boxes = new Map(); // by the number of the class
const NO_FILTERS = { unticked: [], sense: "", type: "", least: 0 };
let filters = NO_FILTERS;
let exempt = null; // a relation that was just corrected stays in view, though it may no longer match

function tally(counts, key) {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

// Offers the classes, senses and types that the page has now, since corrections change them.
function offerFilters() {
  const [tops, names, types] = [new Map(), new Set([filters.sense]), new Set([filters.type])];
  for (const { value } of relations.filter((it) => it.value)) {
    tally(tops, senseOf(value).top);
    names.add(value.senses[0]);
    types.add(value.type);
  }
  const commonest = [...tops.keys()].sort((a, b) => tops.get(b) - tops.get(a)).slice(0, MOST_CLASSES);
  boxes.clear();
  byId("classes").replaceChildren();
  for (const [top, { name, plain, look }] of data.classes.entries()) {
    if (!commonest.includes(top)) continue;
    const chip = byId("chip").content.firstElementChild.cloneNode(true);
    chip.classList.add(`look${look}`);
    chip.title = plain;
    chip.querySelector("span").textContent = name === "EntRel" ? "Same entity" : name;
    boxes.set(top, Object.assign(chip.querySelector("input"), { checked: !filters.unticked.includes(top) }));
    byId("classes").append(chip);
  }
  listSenses(byId("sense"), data.senses.filter(({ name }) => names.has(name)));
  const listed = [...types].filter(Boolean).sort().map((type) => new Option(type, type));
  byId("type").replaceChildren(byId("type").options[0], ...listed);
  [byId("sense").value, byId("type").value, byId("confidence").value] = [filters.sense, filters.type, filters.least];
  applyFilters();
}

function applyFilters() {
  const { unticked, sense, type, least } = filters;
  const counts = { top: new Map(), sense: new Map(), type: new Map() };
  let [shown, total] = [0, 0];
  for (const doc of documents) doc.total = doc.shown = 0;
  for (const relation of relations.filter((it) => it.value)) {
    const { doc, value } = relation;
    const { name, top } = senseOf(value);
    const sure = (value.percent ?? 100) >= least;
    const ofTop = !unticked.includes(top);
    const ofSense = !sense || name === sense;
    const ofType = !type || value.type === type;
    if (sure && ofSense && ofType) tally(counts.top, top);
    if (sure && ofTop && ofType) tally(counts.sense, name);
    if (sure && ofTop && ofSense) tally(counts.type, value.type);
    setHidden(relation, !(sure && ofTop && ofSense && ofType) && relation !== exempt && !lacking(value));
    doc.total += 1;
    doc.shown += !relation.hidden;
    total += 1;
    shown += !relation.hidden;
  }
  for (const [top, box] of boxes) box.parentElement.lastElementChild.textContent = figure(counts.top.get(top));
  for (const option of form.querySelectorAll('option:not([value=""])')) {
    const { id } = option.closest("select");
    const label = id === "type" ? typeLabel(option.value) : senseLabel(senses.get(option.value));
    option.text = `${label} (${figure(counts[id].get(option.value))})`;
  }
  for (const doc of documents) {
    doc.count ??= doc.article.querySelector("h2 small");
    if (doc.count && doc.count.textContent !== countOf(doc)) doc.count.textContent = countOf(doc);
  }
  const plain = senses.get(sense)?.plain;
  byId("chosen").textContent = sense.replaceAll(".", " › ") + (plain ? `: ${plain}` : "");
  byId("least").textContent = `≥ ${least}%`;
  byId("shown").textContent = `${figure(shown)} of ${figure(total)} shown`;
  byId("clear").hidden = !(unticked.length || sense || type || least);
  if (pinned?.hidden) pinned = null;
  if (current?.hidden) show(null);
}

function countOf({ shown, total }) {
  return (shown < total ? `${figure(shown)} of ` : "") + counted(total, "relation");
}

function setHidden(relation, hidden) {
  if (relation.hidden === hidden) return;
  relation.hidden = hidden;
  for (const mark of relation.marks) mark.classList.toggle("off", hidden);
  if (hidden) relation.marks[0].removeAttribute("tabindex");
  else relation.marks[0].tabIndex = 0;
}

// The tab's history keeps the view over a reload.
function keepView() {
  if (data.editable) history.replaceState({ page: data.digest, filters, correcting: isCorrecting() }, "");
}

form.addEventListener("input", () => {
  const unticked = [...boxes.keys()].filter((top) => !boxes.get(top).checked);
  filters = { unticked, sense: byId("sense").value, type: byId("type").value, least: byId("confidence").valueAsNumber };
  exempt = null;
  applyFilters();
});
form.addEventListener("change", keepView);

actions.clear = () => {
  filters = NO_FILTERS;
  offerFilters();
  keepView();
  byId("sense").focus({ preventScroll: true });
};
