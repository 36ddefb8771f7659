// The list of corrections: it is applied, undone, and kept in the browser under a digest of this page's content.
// An edit is {doc, finished}, or {doc, relation, value}, where each of `doc` and `relation` is a number.
const STORE = `gtsense-corrections-1-${data.digest}`;
const edits = [];
const inverses = [];
let isKept = true; // whether the browser has every edit
let isSaved = true; // whether a saved table has

// Returns the edit that undoes it.
function apply(edit) {
  const doc = documents[edit.doc];
  if ("finished" in edit) {
    const inverse = { ...edit, finished: doc.finished };
    doc.finished = edit.finished;
    return inverse;
  }
  const relation = (relations[edit.relation] ??= { number: edit.relation, value: null, marks: [] });
  const inverse = { ...edit, value: relation.value };
  redraw(Object.assign(relation, { doc, value: edit.value }));
  return inverse;
}

function pushEdit(edit) {
  inverses.push(apply(edit));
  edits.push(edit);
}

function popEdit() {
  apply(inverses.pop());
  return edits.pop();
}

// `action` reads or writes the browser's storage, which may be switched off or full.
function withStorage(action) {
  try {
    action();
    isKept = true;
  } catch {
    isKept = false;
  }
  byId("unkept").hidden = isKept;
}

function keepEdits() {
  isSaved = false;
  withStorage(() => localStorage.setItem(STORE, JSON.stringify(edits)));
}

// Takes the stored edits in place of these: on opening, and when the same page is corrected in another tab.
function loadEdits() {
  let stored = [...edits];
  withStorage(() => (stored = JSON.parse(localStorage.getItem(STORE) ?? "[]")));
  const isShared = (at) => JSON.stringify(edits[at]) === JSON.stringify(stored[at]);
  let shared = 0;
  while (shared < edits.length && isShared(shared)) shared += 1;
  while (edits.length > shared) popEdit();
  stored.slice(shared).forEach(pushEdit);
}

addEventListener("beforeunload", (event) => isKept || isSaved || event.preventDefault());
