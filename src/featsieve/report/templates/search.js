const MOST_SHOWN = 1000, MOST_PRINTED = 100;
const search = document.getElementById("search");
const box = document.getElementById("rows");
const body = box.querySelector("tbody");
const headers = [...box.querySelectorAll("th")];
const labels = headers.map((header) => header.textContent);
const filters = [...document.querySelectorAll("#controls button")];
const alphabet = new Intl.Collator("en", { numeric: true });

async function unpack(base64) {
  if (!base64) return [];
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const columns = await new Response(stream).json();
  return columns[0].map((_, at) => columns.map((column) => column[at]));
}

const plain = [...body.rows].map((row) => [row.className, ...[...row.cells].map((cell) => cell.textContent)]);
const records = plain.concat(await unpack(box.dataset.packed)).map(([tags, ...cells]) => (
  { tags, cells, name: cells[0].toLowerCase(), text: cells.join("\t").toLowerCase() }
));
// The browser keeps this with the page's history entry, so Back finds the table as it was left.
const state = { query: "", filter: "", column: null, descending: false, ...history.state };
let ordered = sorted();

function sorted() {
  if (state.column === null) return records;
  const cell = (record) => record.cells[state.column];
  const filled = records.filter(cell);
  const numbers = new Map(filled.map((r) => [r, Number(cell(r).replace(/[,%]/g, "").replaceAll("−", "-"))]));
  const compare = [...numbers.values()].some(Number.isNaN)
    ? (a, b) => alphabet.compare(cell(a), cell(b))
    : (a, b) => numbers.get(a) - numbers.get(b);
  filled.sort((a, b) => (state.descending ? compare(b, a) : compare(a, b)));
  return filled.concat(records.filter((record) => !cell(record)));
}

// The exact name first, then names that start with the query or hold it, then the other cells.
function found() {
  const typed = state.query.trim(), query = typed.toLowerCase();
  const closeness = ({ cells, name }) =>
    (cells[0] === typed) + (name === query) + name.startsWith(query) + name.includes(query);
  const hits = ordered.filter(({ tags, text }) => tags.includes(state.filter) && text.includes(query));
  return query ? hits.sort((a, b) => closeness(b) - closeness(a)) : hits;
}

function fill(shown) {
  const rows = document.createDocumentFragment();
  for (const { tags, cells } of shown) {
    const row = rows.appendChild(document.createElement("tr"));
    row.className = tags;
    cells.forEach((text, at) => {
      const cell = row.insertCell();
      cell.textContent = text;
      cell.dataset.label = labels[at];
    });
  }
  body.replaceChildren(rows);
}

function show() {
  const hits = found(), shown = hits.slice(0, MOST_SHOWN);
  const [nShown, nFound] = [shown, hits].map((rows) => rows.length.toLocaleString("en"));
  fill(shown);
  document.getElementById("found").textContent =
    hits.length ? `Showing ${nShown} of ${nFound}.` : "Nothing matches.";
  for (const button of filters) button.ariaPressed = button.value === state.filter;
  headers.forEach((header, at) => {
    header.ariaSort = at !== state.column ? null : state.descending ? "descending" : "ascending";
  });
}

const remember = () => history.replaceState(state, "");

function change(changes) {
  Object.assign(state, changes);
  if ("column" in changes) ordered = sorted();
  show();
  box.scrollTop = 0;
  remember();
}

search.addEventListener("input", () => change({ query: search.value }));
for (const button of filters) button.addEventListener("click", () => change({ filter: button.value }));
headers.forEach((header, column) => {
  const button = document.createElement("button");
  button.textContent = labels[column];
  header.replaceChildren(button);
  header.addEventListener("click", () =>
    change({ column, descending: state.column === column && !state.descending }));
});
addEventListener("hashchange", remember);
addEventListener("beforeprint", () =>
  fill(records.filter(({ tags }, at) => at < MOST_PRINTED || tags.includes("kept"))));
addEventListener("afterprint", show);

search.value = state.query;
if (history.state) show();
document.getElementById("controls").hidden = false;
