// The corrected table, as `gtsense train --data` and `gtsense score` read it.
const COLUMNS = ["doc", "type", "sense", ...PARTS, ...PARTS.map((part) => `${part}_spans`), "arg1_role", "arg2_role"];

// An apostrophe keeps a spreadsheet from running the cell.
function cellOf(text = "") {
  if (/^[+-](\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i.test(text)) return `"${text}"`; // a number needs none
  return `"${text.replace(/^(?=["\s]*[=+\-@]|"*[\t\r])/, "'").replaceAll('"', '""')}"`;
}

function rowOf(doc, characters, value) {
  const [arg1_role, arg2_role] = senseOf(value).roles;
  const sense = value.senses.length > 1 ? JSON.stringify(value.senses) : value.senses[0];
  const row = { doc: doc.name, type: value.type, sense, arg1_role, arg2_role };
  for (const part of PARTS) {
    const stretches = value[part].map(([begin, end]) => characters.slice(begin, end).join(""));
    row[part] = stretches.join(" ").replace(/\s+/g, " ").trim();
    row[`${part}_spans`] = JSON.stringify(value[part]).replaceAll(",", ", ");
  }
  return row;
}

// A document without relations gets a row that says so, since one without a row counts as not corrected.
function tableOf(docs) {
  const values = new Map(docs.map((doc) => [doc, []]));
  for (const { doc, value } of relations) if (value) values.get(doc)?.push(value);
  const rows = [...values].flatMap(([doc, own]) => {
    const characters = [...(doc.text?.textContent ?? "")];
    own.sort((a, b) => anchorOf(a) - anchorOf(b));
    return own.length ? own.map((value) => rowOf(doc, characters, value)) : { doc: doc.name, type: "NoRel" };
  });
  const lines = [COLUMNS, ...rows.map((row) => COLUMNS.map((column) => cellOf(row[column])))];
  return `\ufeff${lines.join("\r\n")}\r\n`; // without the mark, Excel takes it for another encoding
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
