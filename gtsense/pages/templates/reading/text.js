// Between offsets and places in the page. Offsets count code points, as Python does; the DOM counts UTF-16 units.
const lengthOf = (string) => [...string].length;
const blockAt = (doc, offset) => [...doc.text.children].findLast((block) => block.dataset.start <= offset);

// Where two text nodes meet, the end of a span lies in the first and its beginning in the second.
function locate(doc, offset, isEnd) {
  const block = blockAt(doc, offset - isEnd);
  const nodes = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  let left = offset - block.dataset.start;
  while (nodes.nextNode()) {
    const characters = [...nodes.currentNode.data];
    if (left < characters.length + isEnd) return [nodes.currentNode, characters.slice(0, left).join("").length];
    left -= characters.length;
  }
  return [block, block.childNodes.length];
}

function rangeOf(doc, [begin, end]) {
  const range = new Range();
  range.setStart(...locate(doc, begin, false));
  range.setEnd(...locate(doc, end, end > begin));
  return range;
}

// A place before the text gives 0, and one after it gives its length.
function offsetOf(doc, node, offset) {
  const before = new Range();
  const block = [...doc.text.children].findLast((block) => {
    before.selectNodeContents(block);
    return before.comparePoint(node, offset) >= 0;
  });
  if (!block) return 0;
  if (before.isPointInRange(node, offset)) before.setEnd(node, offset);
  return Number(block.dataset.start) + lengthOf(before.toString());
}

// The selected words of one document, without the spaces around them.
function selectedWords() {
  if (getSelection().isCollapsed) return null;
  const range = getSelection().getRangeAt(0);
  const doc = documentOf(range.startContainer) ?? documentOf(range.endContainer);
  if (!doc?.text) return null;
  const begin = offsetOf(doc, range.startContainer, range.startOffset);
  const end = offsetOf(doc, range.endContainer, range.endOffset);
  const words = rangeOf(doc, [begin, end]).toString();
  if (!words.trim()) return null;
  const [before, after] = [words.trimStart(), words.trimEnd()].map((it) => words.length - it.length);
  return { doc, span: [begin + before, end - after] };
}

// Draws a corrected relation's marks anew, as marks.py does for the others.
function redraw(relation) {
  for (const mark of relation.marks) mark.replaceWith(...mark.childNodes);
  relation.marks = [];
  relation.hidden = false;
  const { doc, value } = relation;
  if (!value) return;
  for (const span of value.connective.length ? value.connective : [[anchorOf(value), anchorOf(value)]]) {
    const range = rangeOf(doc, span);
    const taken = range.startContainer.parentElement.closest("mark");
    const isFree = range.startContainer.parentNode === range.endContainer.parentNode;
    if (taken) range.setStartAfter(taken);
    if (taken || !isFree || range.cloneContents().querySelector("mark:not(:empty)")) range.collapse(true);
    if (range.collapsed && relation.marks.length) continue;
    const mark = Object.assign(document.createElement("mark"), { className: lookOf(value) });
    mark.dataset.relation = relation.number;
    mark.append(range.toString());
    const shapes = range.collapsed ? [] : shapesIn(range);
    range.deleteContents();
    range.insertNode(mark);
    mark.before(...shapes);
    mark.normalize();
    relation.marks.push(mark);
  }
  relation.marks[0].tabIndex = 0;
}

function shapesIn(range) {
  return [...range.startContainer.parentNode.querySelectorAll("mark")].filter((it) => range.intersectsNode(it));
}
