// Keys and clicks of the review workbench. A control with data-key="K" is pressed or focused by that key.

import { ask, decideDialog, decideItem, repeatMapping, undo } from "./deciding.js";
import * as queue from "./queue.js";

const { pane } = queue;
const TEXT = "textarea, select, input:not([type=checkbox])";
const inItem = (selector) => (pane.inert ? [] : [...pane.querySelectorAll(selector)]);

const MOVES = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const KEYS = {
  "/": () => inItem("[role=combobox]")[0]?.focus(),
  ".": repeatMapping,
  c: () => inItem(".comments textarea")[0]?.focus(),
  u: undo,
  v() {
    const boxes = inItem(".variants input");
    const checked = !boxes.some((box) => box.checked);
    for (const box of boxes) box.checked = checked;
  },
  x() {
    if (!queue.currentKey()) return;
    queue.select(queue.currentKey());
    queue.move(1);
  },
};

function actionFor({ key, code, shiftKey }) {
  if (key in KEYS) return KEYS[key];
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]:not([inert] *, [hidden])`);
  if (control) return () => (control.matches("a, button") ? control.click() : control.focus());
  // By its place, since what Shift makes of a digit differs between keyboards.
  if (shiftKey && /^Digit[1-9]$/.test(code)) return () => inItem(".suggestions input")[code.at(-1) - 1]?.click();
}

function whileTyping(event) {
  const { target, key } = event;
  if (key === "Enter" && target.matches("textarea") && (event.ctrlKey || event.metaKey)) target.form.requestSubmit();
  else if (target.closest("dialog")) return;
  else if (key === "Escape") target.blur();
  // Otherwise Enter would press the form's first button, which approves.
  else if (key === "Enter" && pane.contains(target) && !target.matches("textarea")) {
    if (target.matches("[role=combobox]")) inItem("[value=map]")[0].click();
    else target.blur();
  } else return;
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.target.matches(TEXT)) return whileTyping(event);
  if (event.key === "Enter" && event.target.matches("#item [type=checkbox]")) return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog:modal")) return;
  const step = MOVES[event.key];
  // A key that is held down may move, but never decides one item after another.
  const action = step ? () => queue.move(step) : !event.repeat && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if ("skip" in button.dataset) queue.skip();
  if (button.dataset.ask) {
    const query = new URLSearchParams({ action: button.dataset.ask });
    for (const [name, value] of new FormData(button.form)) {
      if (["item", "merge", "aim", "note"].includes(name)) query.append(name, value);
    }
    ask(query);
  }
  if (button.dataset.bulk) {
    const whole = "whole" in button.dataset || !queue.selected.size;
    const covered = whole ? [["filter", queue.filterQuery()]] : [...queue.selected].map((key) => ["item", key]);
    ask(new URLSearchParams([["action", button.dataset.bulk], ...covered]));
  }
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.matches("#preview form")) decideDialog(form);
  else if (form.matches("#item article > form")) decideItem(form, new FormData(form, submitter));
  else return;
  event.preventDefault();
});
