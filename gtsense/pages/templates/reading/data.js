// The page's documents, senses and relations. These files share one scope, in the order of page.html.
const byId = (id) => document.getElementById(id);
const figure = (count = 0) => count.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const main = document.querySelector("main");
const data = JSON.parse(byId("data").textContent);
const senses = new Map(data.senses.map((sense) => [sense.name, sense]));

const documents = [...main.querySelectorAll("article")].map((article, number) => {
  const [name, finished] = data.documents[number];
  return { number, name, finished, article, text: article.querySelector(".text"), total: 0, shown: 0 };
});
const documentByArticle = new Map(documents.map((doc) => [doc.article, doc]));
const documentOf = (node) => documentByArticle.get(elementOf(node).closest("article"));
const elementOf = (node) => (node instanceof Element ? node : node.parentElement);

// A correction replaces a relation's `value`. That of a deleted relation is null.
const relations = data.relations.map(([doc, numbers, type, percent, arg1, connective, arg2], number) => {
  const value = { senses: numbers.map((it) => data.senses[it].name), type, percent, arg1, connective, arg2 };
  return { number, doc: documents[doc], value, marks: [], hidden: false };
});
for (const mark of main.querySelectorAll("mark")) relations[mark.dataset.relation].marks.push(mark);

const PARTS = ["arg1", "connective", "arg2"];
const NO_SENSE = { name: "No sense yet", plain: "", top: null, roles: ["", ""] };
const senseOf = (value) => senses.get(value.senses[0]) ?? NO_SENSE;
const lookOf = (value) => `look${data.classes[senseOf(value).top]?.look ?? 5}`;
const anchorOf = (value) => (value.connective[0] ?? value.arg2[0] ?? value.arg1[0])[0];
const typeLabel = (type) => (Object.hasOwn(data.types, type) ? `${type}: ${data.types[type]}` : type);
const senseLabel = ({ name, plain }) => name.slice(name.indexOf(".") + 1) + (plain && `: ${plain}`);

// Fills a list with senses, by class, after its first option.
function listSenses(select, listed) {
  const groups = data.classes.map(({ name }) => Object.assign(document.createElement("optgroup"), { label: name }));
  for (const sense of listed) groups[sense.top].append(new Option(senseLabel(sense), sense.name));
  select.replaceChildren(select.options[0], ...groups.filter((group) => group.children.length));
}

// What a relation needs before it can be saved, in words.
function lacking(value) {
  const needs = { Arg1: value.arg1, Arg2: value.arg2, "a sense": value.senses };
  return Object.keys(needs).filter((name) => !needs[name].length).join(" and ");
}

// Buttons and keys name what they do; each file adds its own.
const actions = {};
