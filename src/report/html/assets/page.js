// What every page can do: change its theme, sort and search its tables, zoom its flame graphs.
"use strict";
(() => {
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

  // Cells without a value come last in either direction.
  function sorted(rows, column, numeric, sign) {
    const words = new Intl.Collator("en", { numeric: true });
    const keyed = rows.map((row) => {
      const cell = row.cells[column];
      return { row, key: numeric ? parseFloat(cell.getAttribute("data-v")) : cell.textContent };
    });
    keyed.sort(numeric
      ? (a, b) => isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) || 0
      : (a, b) => sign * words.compare(a.key, b.key));
    return keyed.map(({ row }) => row);
  }

  function enliven(listing) {
    const body = listing.querySelector("tbody");
    const headings = [...listing.querySelectorAll("th")];
    const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
    const count = make("span");
    const more = make("button", { textContent: "Show more" });
    let rows = [...body.rows];
    let limit = rows.filter((row) => !row.className).length;

    function show() {
      const wanted = search.value.toLowerCase();
      const holds = (cell) => !cell.className && cell.textContent.toLowerCase().includes(wanted);
      const found = wanted ? rows.filter((row) => [...row.cells].some(holds)) : rows;
      body.textContent = "";
      for (const row of found.slice(0, limit)) {
        row.className = "";
        body.append(row);
      }
      count.textContent = `${body.rows.length} of ${found.length} rows`;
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
    if (limit === rows.length) return;
    search.oninput = show;
    more.onclick = () => {
      limit *= 4;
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
