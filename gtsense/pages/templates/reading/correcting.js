// The controls that correct relations, finish documents and save the table.
const isCorrecting = () => document.body.classList.contains("correcting");
const say = (message) => void (byId("said").textContent = message);

function setCorrecting(isOn) {
  document.body.classList.toggle("correcting", isOn);
  byId("correct")?.setAttribute("aria-pressed", isOn);
  keepView();
}

// Brings the whole page up to date with the edits. `relation` is the one to show.
function refresh(relation = pinned) {
  exempt = relation;
  pin(relation?.value ? relation : null);
  offerFilters();
  drawCard();
  for (const doc of documents) {
    doc.box ??= doc.article.querySelector(".finish input");
    if (doc.box) doc.box.checked = doc.finished;
  }
  const finished = documents.filter((doc) => doc.finished).length;
  byId("progress").textContent = `${figure(finished)} of ${counted(documents.length, "document")} finished`;
  byId("undo").ariaDisabled = !edits.length;
}

function commit(edit, message) {
  const hadFocus = document.activeElement.closest("mark");
  pushEdit(edit);
  keepEdits();
  refresh(relations[edit.relation]);
  if (hadFocus) pinned?.marks[0].focus({ preventScroll: true });
  say(message);
}

function typeOf({ type, connective, senses: [sense] }) {
  if (connective.length) return type === "AltLex" ? type : "Explicit";
  return ["EntRel", "Hypophora"].includes(sense) ? sense : "Implicit";
}

function change(changes, message) {
  if (!current) return say("Choose a relation first, by its mark.");
  const value = { ...current.value, ...changes, percent: null, corrected: true };
  commit({ doc: current.doc.number, relation: current.number, value: { ...value, type: typeOf(value) } }, message);
}

// In order, and with those that overlap as one.
function joined(spans) {
  const result = [];
  for (const [begin, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (result.length && begin <= result.at(-1)[1]) result.at(-1)[1] = Math.max(end, result.at(-1)[1]);
    else result.push([begin, end]);
  }
  return result;
}

function setPart(part, adds) {
  const words = selectedWords();
  if (!current) return say("Choose a relation first, by its mark.");
  if (!words) return say("Select words in the text first.");
  if (words.doc !== current.doc) return say("Those words are in another document than the relation.");
  getSelection().removeAllRanges();
  const spans = joined([...(adds ? current.value[part] : []), words.span]);
  change({ [part]: spans }, `Changed ${part === "connective" ? "the connective" : `A${part.slice(1)}`}.`);
  place = { doc: words.doc, offset: words.span[1] };
}

// Shows the first relation of these documents that can't be saved as it is, if there is one.
function showsIncomplete(docs) {
  const among = new Set(docs);
  const relation = relations.find(({ doc, value }) => value && among.has(doc) && lacking(value));
  if (!relation) return false;
  goTo(relation);
  say(`This relation needs ${lacking(relation.value)}. Complete it or delete it first.`);
  return true;
}

function toggleFinished(doc) {
  if (!doc.box) return say("That document is cut short here, so it can't be finished.");
  if (!doc.finished && showsIncomplete([doc])) return void (doc.box.checked = false);
  const hidden = !doc.finished && doc.shown < doc.total ? " The relations that the filters hide are saved too." : "";
  commit({ doc: doc.number, finished: !doc.finished }, `${doc.name} is ${doc.finished ? "not " : ""}finished.${hidden}`);
}

const corrections = {
  add() {
    const words = selectedWords();
    if (!words) return say("Select the words of the new relation's Arg1 first.");
    getSelection().removeAllRanges();
    const value = { senses: [], type: "Implicit", percent: null, arg1: [words.span], connective: [], arg2: [] };
    const edit = { doc: words.doc.number, relation: relations.length, value };
    commit(edit, "Added a relation with that Arg1. Now set its Arg2, any connective, and its sense.");
    place = { doc: words.doc, offset: words.span[1] };
  },
  delete() {
    if (!current) return say("Choose a relation first, by its mark.");
    commit({ doc: current.doc.number, relation: current.number, value: null }, "Deleted the relation.");
  },
  swap: () => change(current && { arg1: current.value.arg2, arg2: current.value.arg1 }, "Swapped the arguments."),
  "no-connective": () => change({ connective: [] }, "Removed the connective."),
  sense: () => byId("new-sense").focus(),
  finish: () => toggleFinished((pinned ?? place ?? placeInView()).doc),
  undo() {
    if (!edits.length) return say("There is nothing to undo.");
    const edit = popEdit();
    keepEdits();
    refresh(relations[edit.relation]);
    if ("relation" in edit && pinned) goTo(pinned);
    say("finished" in edit ? `${documents[edit.doc].name} is ${edit.finished ? "not " : ""}finished.` : "Undid a change.");
  },
  save() {
    const finished = documents.filter((doc) => doc.finished);
    if (!finished.length) return say("No document is finished yet. Tick “Finished” at the end of each one that is.");
    if (showsIncomplete(finished)) return;
    download("relations.csv", tableOf(finished));
    const open = new Set(edits.filter((edit) => "relation" in edit && !documents[edit.doc].finished).map((it) => it.doc));
    isSaved = !open.size;
    const left = open.size ? ` It lacks ${counted(open.size, "document")} that you changed but have not finished.` : "";
    say(`Saved ${counted(finished.length, "document")} as relations.csv. Put it beside the folder text/.${left}`);
  },
};
for (const part of PARTS) {
  corrections[`set-${part}`] = () => setPart(part, false);
  corrections[`extend-${part}`] = () => setPart(part, true);
}
for (const [name, correction] of Object.entries(corrections)) actions[name] = () => isCorrecting() && correction();
actions.correct = () => data.editable && setCorrecting(!isCorrecting());

listSenses(byId("new-sense"), data.senses);
byId("new-sense").addEventListener("change", ({ target }) => change({ senses: [target.value] }, "Changed the sense."));
byId("altlex").addEventListener("change", ({ target }) => change({ type: target.checked ? "AltLex" : "" }, "Changed the type."));
main.addEventListener("change", ({ target }) => toggleFinished(documentOf(target)));
addEventListener("storage", ({ key }) => {
  if (key !== STORE) return;
  loadEdits();
  refresh();
});
