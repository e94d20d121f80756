// A heading sorts its table up, then down, then back into its sections.
for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0], original = [...body.rows], headings = [...table.tHead.rows[0].cells];
  const rows = original.filter(row => !row.matches(".section"));
  if (rows.length < 2) continue;

  let section = "";
  for (const row of original) {
    if (row.matches(".section")) section = row.textContent;
    else if (section) row.cells[0].dataset.section = section;
  }

  const collator = new Intl.Collator("en", { numeric: true });
  const sorted = (column, sign) => {
    const numeric = rows.some(row => "value" in row.cells[column].dataset);
    return [...rows].sort((one, other) => {
      const [a, b] = [one.cells[column], other.cells[column]];
      if (!numeric) return sign * collator.compare(a.textContent, b.textContent);
      const blanksLast = ("value" in b.dataset) - ("value" in a.dataset);
      return blanksLast || sign * (a.dataset.value - b.dataset.value) || 0;
    });
  };

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.textContent = heading.textContent || "name";
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const order = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
      headings.forEach(other => other.removeAttribute("aria-sort"));
      if (order) heading.setAttribute("aria-sort", order);
      table.classList.toggle("sorted", Boolean(order));
      body.replaceChildren(...(order ? sorted(column, order === "ascending" ? 1 : -1) : original));
    });
  });
}
