// Shows the relation of the mark that is pointed at: in the text, and on the card.
const LONGEST = 500; // characters of an argument on the card
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const senses = data.senses.map(([name, plain, top]) => ({ name, plain, top }));
const relations = data.relations.map(([sense, type, percent, arg1, connective, arg2]) => (
  { sense, type, percent, spans: { arg1, connective, arg2 }, marks: [], hidden: false }
));
const main = document.querySelector("main");
const card = byId("card");
let current = null;

for (const mark of main.querySelectorAll("mark")) relations[mark.dataset.relation].marks.push(mark);

function relationAt(element) {
  const relation = relations[element.closest("mark")?.dataset.relation];
  return relation && !relation.hidden ? relation : null;
}

// Offsets count characters as Python does, and the DOM counts UTF-16 units.
function locate(text, offset) {
  const block = [...text.children].findLast((block) => block.dataset.start <= offset);
  const nodes = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  let left = offset - block.dataset.start;
  while (nodes.nextNode()) {
    const characters = [...nodes.currentNode.data];
    if (left <= characters.length) return [nodes.currentNode, characters.slice(0, left).join("").length];
    left -= characters.length;
  }
  return [block, block.childNodes.length];
}

function rangeOf(text, [begin, end]) {
  const range = new Range();
  range.setStart(...locate(text, begin));
  range.setEnd(...locate(text, end));
  return range;
}

function quote(ranges) {
  const characters = [...ranges.join(" … ")];
  if (characters.length > LONGEST) characters.splice(LONGEST / 2, characters.length - LONGEST, " […] ");
  return characters.join("");
}

function show(relation, mark = relation?.marks[0]) {
  if (relation === current) return;
  for (const mark of current?.marks ?? []) mark.classList.remove("current");
  current = relation;
  CSS.highlights?.clear();
  card.className = "";
  byId("hint").hidden = Boolean(relation);
  byId("relation").hidden = !relation;
  if (!relation) return;

  const { name, plain } = senses[relation.sense];
  byId("meaning").textContent = plain ? plain[0].toUpperCase() + plain.slice(1) : name;
  byId("name").textContent = plain ? name.replaceAll(".", " › ") : "";
  byId("kind").textContent = `${data.types[relation.type]} · ${relation.percent}% confidence`;
  for (const [part, spans] of Object.entries(relation.spans)) {
    const ranges = spans.map((span) => rangeOf(mark.closest(".text"), span));
    CSS.highlights?.set(part, new Highlight(...ranges));
    byId(part).textContent = quote(ranges);
    const quoted = byId(part).parentElement;
    quoted.hidden = quoted.previousElementSibling.hidden = !ranges.length;
  }
  card.classList.add("open", mark.classList[0]);
  for (const mark of relation.marks) mark.classList.add("current");
  keepClear(mark);
}

// In a narrow window the card lies over the text, and must not hide the mark.
function keepClear(mark) {
  const [place, cover] = [mark.getBoundingClientRect(), card.getBoundingClientRect()];
  const covered = cover.left < place.right && cover.top < place.bottom;
  card.classList.toggle("above", covered && place.top > cover.height);
}

// A relation stays until another is pointed at. One that was clicked comes back, so its card can be reached.
main.addEventListener("pointermove", ({ target, pointerType, buttons }) => {
  if (pointerType === "touch" || buttons) return;
  const pointed = relationAt(target);
  if (pointed) show(pointed, target.closest("mark"));
  else show(relationAt(document.activeElement) ?? current);
});
main.addEventListener("focusin", ({ target }) => show(relationAt(target)));
main.addEventListener("click", ({ target }) => {
  const relation = relationAt(target);
  show(relation, target.closest("mark"));
  relation?.marks[0].focus({ preventScroll: true });
});

function dismiss() {
  document.activeElement.closest("mark")?.blur();
  show(null);
}
byId("close").addEventListener("click", dismiss);
addEventListener("keydown", ({ key }) => key === "Escape" && dismiss());
