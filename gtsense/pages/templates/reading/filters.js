// Hides the marks that the filters rule out. Each choice is counted under the other filters.
const form = byId("filters");
const boxes = [...form.querySelectorAll(".chip input")];
const options = [...form.querySelectorAll('option:not([value=""])')].map((option) => [option, option.text]);
const figure = (count = 0) => count.toLocaleString("en");

function filter() {
  const unticked = new Set(boxes.filter((box) => !box.checked).map((box) => Number(box.value)));
  const [sense, type, least] = ["sense", "type", "confidence"].map((id) => byId(id).value);
  const counts = { top: [], sense: [], type: [] };
  const add = (tally, key) => (tally[key] = (tally[key] ?? 0) + 1);
  let shown = 0;
  for (const relation of relations) {
    const { top } = senses[relation.sense];
    const sure = relation.percent >= Number(least);
    const ofTop = !unticked.has(top);
    const ofSense = !sense || relation.sense === Number(sense);
    const ofType = !type || relation.type === Number(type);
    if (sure && ofSense && ofType) add(counts.top, top);
    if (sure && ofTop && ofType) add(counts.sense, relation.sense);
    if (sure && ofTop && ofSense) add(counts.type, relation.type);
    setHidden(relation, !(sure && ofTop && ofSense && ofType));
    shown += !relation.hidden;
  }
  for (const box of boxes) box.parentElement.lastElementChild.textContent = figure(counts.top[box.value]);
  for (const [option, name] of options) {
    option.text = `${name} (${figure(counts[option.closest("select").id][option.value])})`;
  }
  byId("least").textContent = `≥ ${least}%`;
  byId("shown").textContent = `${figure(shown)} of ${figure(relations.length)} shown`;
  byId("clear").hidden = !(unticked.size || sense || type || Number(least));
  if (current?.hidden) show(null);
}

function setHidden(relation, hidden) {
  if (relation.hidden === hidden) return;
  relation.hidden = hidden;
  for (const mark of relation.marks) mark.classList.toggle("off", hidden);
  if (hidden) relation.marks[0].removeAttribute("tabindex");
  else relation.marks[0].tabIndex = 0;
}

form.addEventListener("input", filter);
byId("clear").addEventListener("click", () => {
  form.reset();
  filter();
  byId("sense").focus();
});
filter();
