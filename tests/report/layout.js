// What a reader would call broken on the page as it is laid out now, in a list of sentences.
const faults = [], width = document.documentElement.clientWidth;
const title = (element) => element.closest("figure, section").querySelector("h3, h2").textContent;

if (document.documentElement.scrollWidth > width) faults.push("The page scrolls sideways.");
for (const table of document.querySelectorAll("table")) {
  const edge = Math.min(width, table.parentElement.getBoundingClientRect().right) + 1;
  const cells = [...table.rows].slice(0, 60).flatMap((row) => [...row.cells]);
  if (cells.some((cell) => cell.getBoundingClientRect().right > edge)) faults.push(`Cut off: ${title(table)}`);
  const hidden = cells.filter((cell) => cell.matches("tbody *") && cell.textContent && !cell.checkVisibility());
  if (hidden.length) faults.push(`Hidden cells: ${title(table)}`);
}

// The box of a text has room above and below its letters.
function inked(text) {
  const { left, right, top, bottom, width, height } = text.getBoundingClientRect();
  const isTurned = Math.abs(text.getScreenCTM().b) > 0.1;
  const [across, down] = isTurned ? [0.15 * width, 0] : [0, 0.15 * height];
  return { left: left + across, right: right - across, top: top + down, bottom: bottom - down, text: text.textContent };
}
for (const svg of document.querySelectorAll("figure svg")) {
  const frame = svg.getBoundingClientRect();
  const boxes = [...svg.querySelectorAll("text")].filter((text) => text.textContent.trim()).map(inked);
  boxes.forEach((a, at) => {
    if (Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom) > 3)
      faults.push(`${title(svg)}: “${a.text}” sticks out`);
    for (const b of boxes.slice(0, at))
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        faults.push(`${title(svg)}: “${a.text}” collides with “${b.text}”`);
  });
}
return faults;
