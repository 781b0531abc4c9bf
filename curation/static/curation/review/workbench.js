// Keys and clicks of the review workbench. A control with data-key="K" is pressed or focused by that key.

import { ask, decideDialog, decideItem, repeatMapping, tooSoon, undo } from "./deciding.js";
import * as queue from "./queue.js";
import { tell } from "./server.js";
import * as typing from "./typing.js";

const { pane, TEXT } = queue;
const inItem = (selector) => [...pane.querySelectorAll(selector)];

const MOVES = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
/** These decide at one stroke, and so only an item that has been seen. */
const DECIDING = /^[ar1-9m.]$/;
/** These lead to a box of the current item, or to a dialog about it, which need not have arrived yet. */
const BOXES = {
  "/": "[role=combobox]",
  c: ".comments textarea",
  ...Object.fromEntries([..."wielo"].map((key) => [key, `[data-key=${key}]`])),
};
const KEYS = {
  ".": repeatMapping,
  s: () => queue.currentKey() && queue.skip(),
  u: undo,
  async v() {
    await queue.arrived();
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

async function typeInto(selector) {
  typing.collect();
  await queue.arrived();
  // Comments are fetched after their item.
  for (let tries = 0; selector === BOXES.c && !inItem(selector).length && tries < 100; tries += 1) {
    await new Promise((resolve) => setTimeout(resolve, 30));
  }
  if (!typing.collecting()) return;
  const [control] = inItem(selector);
  if (!control) {
    tell("That key does not apply to this item.");
    return typing.discard();
  }
  if (control.matches("button")) return control.click();
  control.focus();
  typing.deliver((box) => {
    if (box.matches("textarea")) box.form.requestSubmit();
    else if (box.matches("[role=combobox]")) tooSoon();
    else box.blur();
  });
}

function actionFor({ key, code, shiftKey, timeStamp }) {
  const canDecide = document.querySelector("[data-bulk]");
  if (canDecide && DECIDING.test(key) && !queue.seen(timeStamp)) return tooSoon;
  if (key in KEYS) return KEYS[key];
  if (canDecide && key in BOXES) return () => typeInto(BOXES[key]);
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]:not([aria-busy] *, [hidden])`);
  if (control) return () => (control.matches("a, button") ? control.click() : control.focus());
  // By its place, since what Shift makes of a digit differs between keyboards.
  if (shiftKey && /^Digit[1-9]$/.test(code)) {
    return queue.seen(timeStamp) ? () => inItem(".suggestions input")[code.at(-1) - 1]?.click() : tooSoon;
  }
  if (canDecide && DECIDING.test(key)) return () => tell("That key does not apply to this item.");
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

/** An item that is too new to be decided takes no clicks, but one on a box means that text will follow. */
function openBoxAt(x, y) {
  const box = inItem(TEXT).find((each) => {
    const { left, right, top, bottom } = each.getBoundingClientRect();
    return left <= x && x < right && top <= y && y < bottom;
  });
  if (!box) return;
  pane.inert = false;
  box.focus();
}

let byPointer = false;

document.addEventListener("click", ({ target, detail, clientX, clientY }) => {
  byPointer = detail > 0;
  if (detail === 1 && pane.inert && !pane.ariaBusy && target.contains(pane)) openBoxAt(clientX, clientY);
  const button = target.closest("button");
  // The second click of a double click would be about the next item.
  if (!button || detail > 1) return;
  if ("skip" in button.dataset) queue.skip();
  if (button.dataset.ask) {
    const query = new URLSearchParams({ action: button.dataset.ask });
    for (const [name, value] of new FormData(button.form)) {
      if (["item", "merge", "note", "field", "concepts"].includes(name)) query.append(name, value);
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
  else if (form.matches("#item article > form")) {
    decideItem(form, new FormData(form, submitter), byPointer ? queue.UNSEEN_AFTER_CLICK_MS : queue.UNSEEN_MS);
  } else return;
  event.preventDefault();
});
