// Shows the relation of the mark that is pointed at: in the text, and on the card.
const LONGEST = 500; // characters of an argument on the card
const card = byId("card");
let current = null; // on the card
let pinned = null; // chosen by a click or a key; it comes back when nothing else is pointed at
let place = null; // a document and an offset, from which "next" and the arrow keys go on

function relationAt(element) {
  const relation = relations[element.closest("mark")?.dataset.relation];
  return relation && !relation.hidden ? relation : null;
}

function quote(ranges) {
  const characters = [...ranges.join(" … ")];
  if (characters.length > LONGEST) characters.splice(LONGEST / 2, characters.length - LONGEST, " […] ");
  return characters.join("");
}

function show(relation, mark) {
  if (relation === current) return;
  for (const mark of current?.marks ?? []) mark.classList.remove("current");
  current = relation;
  drawCard(mark);
  card.scrollTop = 0;
}

function pin(relation, mark) {
  pinned = relation;
  if (relation) place = { doc: relation.doc, offset: anchorOf(relation.value) };
  show(relation, mark);
}

function goTo(relation) {
  relation.marks[0].focus({ preventScroll: true });
  relation.marks[0].scrollIntoView({ block: "nearest" });
  pin(relation);
  drawCard(); // the focus may have placed it before the scroll
}

function drawCard(mark = current?.marks[0]) {
  CSS.highlights?.clear();
  card.className = "";
  byId("hint").hidden = Boolean(current);
  byId("relation").hidden = !current;
  if (!current) return;

  const { doc, value } = current;
  const { name, plain, roles } = senseOf(value);
  const state = value.percent === null ? "" : `${value.percent}% confidence`;
  byId("meaning").textContent = plain ? plain[0].toUpperCase() + plain.slice(1) : name;
  byId("name").textContent = value.senses.slice(plain ? 0 : 1).join(", and ").replaceAll(".", " › ");
  byId("kind").textContent = typeLabel(value.type);
  byId("state").textContent = lacking(value) ? `It needs ${lacking(value)}.` : value.corrected ? "Corrected" : state;
  byId("roles").hidden = Boolean(roles[0]);
  for (const [number, role] of roles.entries()) byId(`role${number + 1}`).textContent = role && `: ${role}`;
  for (const part of PARTS) {
    const ranges = value[part].map((span) => rangeOf(doc, span));
    CSS.highlights?.set(part, new Highlight(...ranges));
    byId(part).textContent = quote(ranges);
    byId(part).parentElement.dir = blockAt(doc, value[part][0]?.[0] ?? 0).dir;
    byId(part).closest("div").classList.toggle("absent", !ranges.length);
  }
  byId("new-sense").value = value.senses[0] ?? "";
  byId("altlex").checked = value.type === "AltLex";
  byId("altlex").disabled = !value.connective.length;
  card.classList.add("open", lookOf(value));
  for (const mark of current.marks) mark.classList.add("current");
  keepClear(mark);
}

// In a narrow window the card lies over the text, and must not hide the mark.
function keepClear(mark) {
  const [box, cover] = [mark.getBoundingClientRect(), card.getBoundingClientRect()];
  const covered = cover.left < box.right && cover.top < box.bottom;
  card.classList.toggle("above", covered && box.top > cover.height);
}

// While words are selected, the card keeps the relation that they are meant for.
main.addEventListener("pointermove", ({ target, pointerType, buttons }) => {
  if (pointerType === "touch" || buttons || (pinned && !getSelection().isCollapsed)) return;
  show(relationAt(target) ?? pinned ?? current, relationAt(target) ? target.closest("mark") : undefined);
});
main.addEventListener("pointerleave", () => show(pinned ?? current));
main.addEventListener("pointerdown", ({ target }) => relationAt(target) || show(pinned ?? current));
main.addEventListener("focusin", ({ target }) => target.matches("mark:focus-visible") && pin(relationAt(target)));
main.addEventListener("click", ({ target }) => {
  if (!getSelection().isCollapsed) return show(pinned ?? current);
  const relation = relationAt(target);
  if (relation || !isCorrecting()) pin(relation, target.closest("mark"));
  relation?.marks[0].focus({ preventScroll: true });
});

actions.close = () => {
  document.activeElement.closest("mark")?.blur();
  pin(null);
};
