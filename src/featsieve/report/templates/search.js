const MOST_SHOWN = 1000;
const search = document.getElementById("search");
const box = document.getElementById("rows");
const body = box.querySelector("tbody");

async function unpack(base64) {
  if (!base64) return [];
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const columns = await new Response(stream).json();
  return columns[0].map((_, at) => columns.map((column) => column[at]));
}

function tableRow(cells) {
  const row = document.createElement("tr");
  for (const cell of cells) row.insertCell().textContent = cell;
  return row;
}

const plain = [...body.rows].map((row) => [...row.cells].map((cell) => cell.textContent));
const records = plain.concat(await unpack(box.dataset.packed));
const texts = records.map((cells) => cells.join("\t").toLowerCase());

function show() {
  const query = search.value.trim().toLowerCase();
  const found = records.filter((_, at) => texts[at].includes(query));
  const shown = found.slice(0, MOST_SHOWN);
  const [nShown, nFound] = [shown, found].map((rows) => rows.length.toLocaleString("en"));
  body.replaceChildren(...shown.map(tableRow));
  box.scrollTop = 0;
  document.getElementById("found").textContent =
    found.length ? `Showing ${nShown} of ${nFound} found.` : "Nothing matches.";
}

search.addEventListener("input", show);
for (const button of document.querySelectorAll("#controls button")) {
  button.addEventListener("click", () => {
    search.value = search.value === button.value ? "" : button.value;
    show();
  });
}
document.getElementById("controls").hidden = false;
