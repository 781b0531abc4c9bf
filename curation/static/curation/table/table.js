// The table of records: its ticks, and its filters on a small screen.
(() => {
  const filters = document.getElementById("filters");
  const narrow = matchMedia("(width < 68rem)");
  const fold = () => filters?.toggleAttribute("open", !narrow.matches || location.hash.startsWith("#facet-"));
  narrow.addEventListener("change", fold);
  fold();

  const button = document.getElementById("edit-ticked");
  if (!button) return;
  const boxes = [...button.form.querySelectorAll("[name=id]")];
  let last;

  function show() {
    const count = boxes.filter((box) => box.checked).length;
    button.textContent = `Edit ${count} selected…`;
    const all = button.form.querySelector("[data-check-all]");
    all.checked = count === boxes.length;
    all.indeterminate = count > 0 && !all.checked;
  }

  button.form.addEventListener("click", ({ target, shiftKey }) => {
    if (!boxes.includes(target)) return;
    const ends = [target, shiftKey && last ? last : target].map((box) => boxes.indexOf(box));
    for (const box of boxes.slice(Math.min(...ends), Math.max(...ends) + 1)) box.checked = target.checked;
    last = target;
  });
  document.addEventListener("change", show);
  addEventListener("pageshow", show);
})();
