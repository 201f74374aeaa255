// What every page can do: change its theme, sort and search its tables, zoom its flame graphs.
"use strict";
(() => {
  const FIRST_ROWS = 25;
  const root = document.documentElement;

  function make(tag, properties) {
    return Object.assign(document.createElement(tag), properties);
  }

  function offerThemes() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    const button = make("button", { id: "theme" });
    const choose = (dark) => {
      root.dataset.theme = dark ? "dark" : "light";
      button.textContent = dark ? "Light" : "Dark";
      dispatchEvent(new Event("themechange"));
    };
    button.onclick = () => choose(root.dataset.theme !== "dark");
    system.onchange = () => choose(system.matches);
    document.querySelector("header").append(button);
    choose(system.matches);
  }

  // A cell is kept as listing.c writes those of later rows: "VALUE|FILL|TEXT".
  const textOf = (cell) => cell.slice(cell.indexOf("|", cell.indexOf("|") + 1) + 1);

  function readRows(listing) {
    const fill = (cell) => parseInt(cell.style.getPropertyValue("--fill")) || 0;
    const first = [...listing.querySelectorAll("tbody tr")].map((row) =>
      [...row.cells].map((cell) => `${cell.dataset.v || ""}|${fill(cell)}|${cell.textContent}`));
    const lines = listing.querySelector(".rest")?.textContent.split("\n").slice(0, -1) ?? [];
    return first.concat(lines.map((line) => line.split("\t").slice(0, -1)));
  }

  function makeRow(cells, headings) {
    const row = make("tr");
    cells.forEach((cell, column) => {
      const shown = make("td", { className: headings[column].className, textContent: textOf(cell) });
      const fill = +cell.split("|")[1];
      if (fill) shown.style.setProperty("--fill", `${fill}%`);
      row.append(shown);
    });
    return row;
  }

  // Cells without a value come last in either direction.
  function sorted(rows, column, numeric, sign) {
    const words = new Intl.Collator("en", { numeric: true });
    const keyed = rows.map((row) => ({ row, key: (numeric ? parseFloat : textOf)(row[column]) }));
    keyed.sort(numeric
      ? (a, b) => isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) || 0
      : (a, b) => sign * words.compare(a.key, b.key));
    return keyed.map(({ row }) => row);
  }

  function enliven(listing) {
    const headings = [...listing.querySelectorAll("th")];
    const worded = [...headings.keys()].filter((column) => !headings[column].className);
    const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
    const count = make("span");
    const more = make("button", { textContent: "Show more" });
    let rows = readRows(listing);
    let limit = FIRST_ROWS;

    function show() {
      const wanted = search.value.toLowerCase();
      const holds = (row) => worded.some((at) => textOf(row[at]).toLowerCase().includes(wanted));
      const found = wanted ? rows.filter(holds) : rows;
      const body = make("tbody");
      found.slice(0, limit).forEach((row) => body.append(makeRow(row, headings)));
      listing.querySelector("tbody").replaceWith(body);
      count.textContent = `${Math.min(limit, found.length)} of ${found.length} rows`;
      more.hidden = found.length <= limit;
    }

    headings.forEach((heading, column) => {
      heading.tabIndex = 0;
      heading.onkeydown = (event) => event.key === "Enter" && heading.click();
      heading.onclick = () => {
        const numeric = heading.className === "n";
        const before = heading.getAttribute("aria-sort");
        const falling = before ? before === "ascending" : numeric;
        headings.forEach((other) => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", falling ? "descending" : "ascending");
        rows = sorted(rows, column, numeric, falling ? -1 : 1);
        show();
      };
    });
    if (rows.length <= limit) return;
    search.oninput = show;
    more.onclick = () => {
      limit += Math.min(3 * limit, 2000);
      show();
    };
    const tools = make("div", { className: "tools" });
    tools.append(search, count, more);
    listing.after(tools);
    show();
  }

  function letZoom(flame) {
    const place = (box) => ["--x", "--w"].map((name) => +box.style.getPropertyValue(name));
    flame.onclick = (event) => {
      const chosen = event.target.closest(".flame > div");
      const [from, span] = chosen ? place(chosen) : [0, 1];
      flame.style.setProperty("--from", from);
      flame.style.setProperty("--span", span);
      for (const box of flame.children) {
        const [x, width] = place(box);
        box.hidden = Math.min(x + width, from + span) - Math.max(x, from) < 1e-6;
      }
    };
  }

  offerThemes();
  document.querySelectorAll(".listing").forEach(enliven);
  document.querySelectorAll(".flame").forEach(letZoom);
})();
