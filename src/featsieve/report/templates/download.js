// A chart's file is put together from the drawing that the page already holds.
for (const link of document.querySelectorAll("a[data-opening]")) {
  const { opening, closing } = link.dataset;
  const holder = link.parentElement.querySelector("template")?.content ?? link.parentElement;
  const parts = [...holder.querySelector("svg").children];
  const drawing = parts.map((part) => new XMLSerializer().serializeToString(part));
  link.href = URL.createObjectURL(new Blob([opening, ...drawing, closing], { type: "image/svg+xml" }));
  link.hidden = false;
}
