// Gives each button and key its action, and selects words with the arrow keys.
const KEYS = {
  n: "next", p: "previous", "/": "documents", Escape: "close", e: "correct",
  a: "add", Delete: "delete", Backspace: "delete", s: "sense", x: "swap", u: "undo", f: "finish",
  1: "set-arg1", 2: "set-arg2", c: "set-connective",
};
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

function wordsOf(doc) {
  const spans = [];
  let offset = 0;
  for (const block of doc.text.children) {
    for (const { segment, isWordLike } of segmenter.segment(block.textContent)) {
      const begin = offset;
      offset += lengthOf(segment);
      if (isWordLike) spans.push([begin, offset]);
    }
  }
  return spans;
}

// Selects the next word to the left or right, or with `extend` adds it to the selection.
function selectWord(toRight, extend) {
  const selected = selectedWords();
  const { doc, offset } = place ?? placeInView();
  const { doc: within, span: [begin, end] } = selected ?? { doc, span: [offset, offset] };
  if (!within.text) return;
  within.words ??= wordsOf(within);
  const forward = toRight === (blockAt(within, begin).dir === "ltr");
  const word = forward ? within.words.find((it) => it[1] > end) : within.words.findLast((it) => it[0] < begin);
  if (!word) return;
  const range = rangeOf(within, extend && selected ? [Math.min(begin, word[0]), Math.max(end, word[1])] : word);
  getSelection().setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  const { top, bottom } = rangeOf(within, word).getBoundingClientRect();
  if (top < form.getBoundingClientRect().bottom || top < 0 || bottom > innerHeight / 2) scrollBy(0, top - innerHeight / 3);
}

addEventListener("keydown", (event) => {
  const { target, shiftKey } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (target.closest("dialog") || event.altKey) return;
  if (event.ctrlKey || event.metaKey) return key === "z" && !shiftKey && actions.undo();
  if (target.id === "new-sense" && key === "Escape") return current.marks[0].focus();
  if (target.matches("select") && key !== "Escape") return;
  if (isCorrecting() && ["ArrowLeft", "ArrowRight"].includes(key) && !target.matches("[type=range]")) {
    selectWord(key === "ArrowRight", shiftKey);
  } else if (KEYS[key]) {
    actions[KEYS[key]]();
  } else {
    return;
  }
  event.preventDefault();
});

// A button leaves the selected words selected.
addEventListener("mousedown", (event) => event.target.closest("[data-action]") && event.preventDefault());
addEventListener("click", ({ target }) => actions[target.closest("[data-action]")?.dataset.action]?.());
