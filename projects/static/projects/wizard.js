// The YAML view: a problem's button selects its line, and the numbers and the height follow the text.

document.addEventListener("click", ({ target }) => {
  const line = Number(target.closest("[data-line]")?.dataset.line);
  if (!line) return;
  const editor = document.getElementById("yaml");
  const lines = editor.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  editor.focus({ preventScroll: true });
  editor.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  editor.previousElementSibling.children[line - 1]?.scrollIntoView({ block: "center" });
});

document.addEventListener("input", ({ target }) => {
  if (target.id !== "yaml") return;
  const numbers = target.previousElementSibling;
  target.rows = target.value.split("\n").length;
  while (numbers.children.length > target.rows) numbers.lastElementChild.remove();
  while (numbers.children.length < target.rows) {
    numbers.appendChild(document.createElement("span")).textContent = numbers.children.length;
  }
});
