// Text that is typed before the box that it is meant for has arrived. Its letters must not act as shortcuts.
// It goes into a hidden text box, so that accents, input methods and pasting work as they do anywhere.

import { tell } from "./server.js";

const PAUSE_MS = 700;
const SUBMIT = "\f";
const box = document.getElementById("typed-ahead");
let timer;

/** Catches what is typed from now on. */
export function collect() {
  clearTimeout(timer);
  timer = undefined;
  if (!collecting()) box.value = "";
  box.focus({ preventScroll: true });
}

/** False once Escape or a click has taken the focus elsewhere. */
export const collecting = () => document.activeElement === box;

const tellDiscarded = () => tell("What you typed had no box to go to, and was not applied. Pause, or press Esc.", "warning");

/** Ignores what is typed until the curator pauses, since the box that it was meant for has gone. */
export function discard() {
  collect();
  if (box.value) tellDiscarded();
  timer = setTimeout(() => box.blur(), PAUSE_MS);
}

/** Types the caught text into the control that has the focus now. `enter` gets that control for an Enter. */
export function deliver(enter) {
  const pieces = box.value.split(/([\t\n\f])/).filter(Boolean);
  box.value = "";
  for (const [index, piece] of pieces.entries()) {
    const control = document.activeElement;
    const isText = control.matches("textarea, input:not([type=checkbox])");
    if (piece === "\t") nextAfter(control)?.focus();
    else if (piece === SUBMIT || (piece === "\n" && !control.matches("textarea"))) {
      enter(control);
      if (index < pieces.length - 1) tell("The keys after Enter came too soon, and were not applied.", "warning");
      return;
    } else if (isText) {
      control.setRangeText(piece, control.selectionStart, control.selectionEnd, "end");
      control.dispatchEvent(new Event("input", { bubbles: true }));
    } else tell(`“${piece}” was typed where no text can go, and was not applied.`, "warning");
  }
}

function nextAfter(control) {
  const controls = [...(control.form?.elements ?? [])].filter((each) => each.checkVisibility());
  return controls[controls.indexOf(control) + 1];
}

box.addEventListener("keydown", (event) => {
  event.stopPropagation();
  if (event.isComposing) return;
  if (event.key === "Escape") return box.blur();
  if (timer) {
    tellDiscarded();
    discard();
  }
  const submits = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (!submits && event.key !== "Tab") return;
  event.preventDefault();
  box.value += submits ? SUBMIT : "\t";
});
