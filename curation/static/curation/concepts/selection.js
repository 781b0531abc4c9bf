// The selection of concepts in a tree or a search. It lasts across pages of this tab, until it is used or cleared.
(() => {
  const STORED = "selected-concepts";
  const bar = document.getElementById("selection");
  const selected = new Set(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));
  const all = () => [...document.querySelectorAll("[data-concept]")];
  const shown = () => all().filter((box) => box.checkVisibility());
  let last;

  function show() {
    for (const box of all()) box.checked = selected.has(box.dataset.concept);
    bar.hidden = !selected.size;
    bar.querySelector("[role=status]").textContent = `${selected.size.toLocaleString("en")} selected`;
    document.getElementById("selected-ids").value = [...selected].join();
    sessionStorage.setItem(STORED, JSON.stringify([...selected]));
  }

  function select(boxes, wanted) {
    for (const { dataset } of boxes) selected[wanted ? "add" : "delete"](dataset.concept);
    show();
  }

  function clear() {
    selected.clear();
    show();
  }

  document.addEventListener("click", ({ target, shiftKey }) => {
    const choice = target.closest("[data-select]")?.dataset.select;
    if (choice === "all") select(shown(), true);
    if (choice === "none") clear();
    if (!target.matches("[data-concept]")) return;
    const boxes = shown();
    const ends = [target, shiftKey && boxes.includes(last) ? last : target].map((box) => boxes.indexOf(box));
    select(boxes.slice(Math.min(...ends), Math.max(...ends) + 1), target.checked);
    last = target;
  });

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog:modal")) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    const onBox = target.matches("[data-concept]");
    if (step && (onBox || (step > 0 && target.matches("input[type=search]")))) {
      const boxes = shown();
      const next = boxes[boxes.indexOf(target) + step];
      next?.focus();
      if (next && onBox && event.shiftKey) select([target, next], true);
    } else if (onBox && (key === "ArrowRight" || key === "ArrowLeft")) {
      target.parentElement.querySelector(":scope > details")?.toggleAttribute("open", key === "ArrowRight");
    } else if (selected.size && (onBox || !target.matches("input, select, textarea"))) {
      const button = [...bar.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === key);
      if (!button) return;
      button.click();
    } else return;
    event.preventDefault();
  });

  document.addEventListener("concepts-decided", clear);
  document.addEventListener("htmx:load", show);
  show();
})();
