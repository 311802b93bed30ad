// Search, sort and page the tables whose rows the page holds as JSON.
for (const browser of document.querySelectorAll(".browser")) {
  const PAGE = 100;
  const show = (value) =>
    value === null ? "" : typeof value === "number" && !Number.isInteger(value)
      ? String(Number(value.toPrecision(3))) : String(value);
  const rows = JSON.parse(browser.querySelector("script").textContent).map((cells) => (
    { cells, text: cells.map(show).join("\t").toLowerCase() }));
  const search = browser.querySelector("input");
  const headings = [...browser.querySelectorAll("th")];
  let page = 0;

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = rows.filter((row) => words.every((word) => row.text.includes(word)));
    page = Math.max(Math.min(page, Math.ceil(found.length / PAGE) - 1), 0);
    const body = browser.querySelector("tbody");
    body.replaceChildren();
    for (const row of found.slice(page * PAGE, (page + 1) * PAGE)) {
      const line = body.insertRow();
      for (const value of row.cells) line.insertCell().textContent = show(value);
    }
    const last = Math.min((page + 1) * PAGE, found.length);
    browser.querySelector("output").textContent =
      found.length ? `${page * PAGE + 1}–${last} of ${found.length}` : "No rows";
  }

  function sortBy(column) {
    const sign = headings[column].ariaSort === "ascending" ? -1 : 1;
    for (const heading of headings) heading.ariaSort = null;
    headings[column].ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort((first, second) => {
      const a = first.cells[column], b = second.cells[column];
      return (a === null) - (b === null) || sign * ((a > b) - (a < b));
    });
    page = 0;
    draw();
  }

  search.oninput = () => { page = 0; draw(); };
  for (const button of browser.querySelectorAll("button")) {
    button.onclick = () => { page += Number(button.dataset.step); draw(); };
  }
  headings.forEach((heading, column) => {
    heading.onclick = () => sortBy(column);
    heading.onkeydown = (event) => event.key === "Enter" && sortBy(column);
  });
  draw();
}
