// The next and the previous relation, and the list of documents.
const MOST_LISTED = 300; // documents; a search finds the others

function placeInView() {
  const top = Math.max(0, form.getBoundingClientRect().bottom);
  const doc = documents.find(({ article }) => article.getBoundingClientRect().bottom > top) ?? documents.at(-1);
  const block = [...(doc.text?.children ?? [])].find((it) => it.getBoundingClientRect().bottom > top);
  return { doc, offset: Number(block?.dataset.start ?? 0) };
}

// Goes round at either end.
function step(by) {
  const keyOf = ({ doc, value, number }) => [doc.number, anchorOf(value), number];
  const compare = (a, b) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2];
  const { doc, offset } = place ?? placeInView();
  const from = pinned ? keyOf(pinned) : [doc.number, offset, -1];
  const shown = relations.filter((it) => it.value && !it.hidden).sort((a, b) => by * compare(keyOf(a), keyOf(b)));
  const target = shown.find((it) => by * compare(keyOf(it), from) > 0) ?? shown[0];
  getSelection().removeAllRanges();
  if (target) goTo(target);
}

function listDocuments() {
  const wanted = byId("search").value.trim().normalize().toLowerCase();
  const has = (string) => string?.normalize().toLowerCase().includes(wanted);
  const named = documents.filter((doc) => has(doc.name));
  const found = wanted ? [...new Set([...named, ...documents.filter((doc) => has(doc.text?.textContent))])] : named;
  const listed = found.filter((doc) => doc.shown || byId("clear").hidden || wanted);
  byId("list").replaceChildren(...listed.slice(0, MOST_LISTED).map(entryOf));
  const which = wanted ? " with that in the name or text" : byId("clear").hidden ? "" : " with relations under these filters";
  const more = listed.length > MOST_LISTED ? ` The first ${MOST_LISTED} are listed; search for the others.` : "";
  byId("listed").textContent = `${counted(listed.length, "document")}${which}.${more}`;
}

function entryOf(doc) {
  const entry = byId("entry").content.firstElementChild.cloneNode(true);
  entry.querySelector("bdi").textContent = doc.name;
  entry.querySelector("small").textContent = (doc.finished && isCorrecting() ? "✓ finished · " : "") + countOf(doc);
  entry.addEventListener("click", () => {
    byId("documents").close();
    pin(null);
    place = { doc, offset: 0 };
    doc.article.querySelector("h2").focus({ preventScroll: true });
    doc.article.querySelector("h2").scrollIntoView();
  });
  return entry;
}

byId("search")?.addEventListener("input", listDocuments);
byId("search")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  byId("list").firstElementChild?.click();
});

actions.next = () => step(1);
actions.previous = () => step(-1);
actions.documents = () => {
  if (!byId("documents")) return;
  listDocuments();
  byId("documents").showModal();
  byId("search").select();
};
