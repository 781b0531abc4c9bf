// The sheet's clicks and keys. The cursor is the focus, on the checkbox of a row, a family or a rule.

import * as editor from "./editor.js";
import { isSaving, rowsShown, send, settled } from "./marks.js";

let lastClicked, lastAnswer;

const lineOf = (element) => element?.closest("#sheet tr:not(.editor)");
const boxOf = (line) => line?.querySelector(".tick input:enabled");
const lines = () => [...document.querySelectorAll("#sheet tbody tr")].filter(boxOf);
const ids = (rows) => rows.filter(boxOf).map((row) => row.id).join(" ");

/** Which rows a line stands for, as the server takes it. A family's and all rows may go beyond this page. */
function scopeOf(line) {
  if (line.matches("[data-row]")) return { rows: line.id };
  return { family: line.parentElement.dataset.family ?? "" };
}

function rowsOf(line) {
  if (line.matches("[data-row]")) return [line];
  return line.matches(".all") ? rowsShown() : [...line.parentElement.querySelectorAll("[data-row]")];
}

function tickRows(rows, ticked = true) {
  for (const box of rows.map(boxOf)) if (box) box.checked = ticked;
  if (ids(rows)) send({ do: ticked ? "tick" : "untick", rows: ids(rows) });
}

function tick(line, ticked) {
  const box = boxOf(line);
  box.checked = ticked;
  send({ do: ticked ? "tick" : "untick", ...scopeOf(line), rule: box.dataset.rule ?? "" });
}

/** The rows from the one that was clicked last to this one, if Shift is held. */
function runTo(line, { shiftKey }) {
  const rows = rowsShown();
  const [from, to] = [rows.findIndex((row) => row.id === lastClicked), rows.indexOf(line)].sort((a, b) => a - b);
  lastClicked = line.id;
  return shiftKey && from >= 0 ? rows.slice(from, to + 1) : undefined;
}

function change(line, answer, run) {
  if (answer.concepts?.length || answer.label || answer.record) {
    lastAnswer = answer;
    document.getElementById("sheet").classList.add("repeats");
  }
  return send({ ...answer, do: "change", ...(run ? { rows: ids(run) } : scopeOf(line)) });
}

function choose(button, run) {
  const answer = JSON.parse(button.dataset.answer);
  change(lineOf(button), { ...answer, parts: answer.parts.join("\n") }, run);
}

function edit(line, action) {
  // By its id, since the server's answers replace the line.
  const current = () => document.getElementById(line.id);
  editor.open(line, rowsOf(line), action, {
    save: (answer) => change(current(), answer),
    saved: () => line.matches(".all") || moveOn(current()),
  });
}

function focus(line) {
  boxOf(line)?.focus({ preventScroll: true });
  line?.scrollIntoView({ block: "nearest" });
}

function move(line, step) {
  const all = lines();
  const firstInView = all.find((each) => each.getBoundingClientRect().top > 80) ?? all[0];
  focus(all.includes(line) ? all[all.indexOf(line) + step] : firstInView);
}

/** After a family comes whatever follows its last row. */
function moveOn(line) {
  move(line.matches(".heading") ? lines().findLast((each) => each.parentElement === line.parentElement) : line, 1);
}

async function turn(direction) {
  const link = document.querySelector(`.pagination a[rel=${direction}]`);
  const saving = isSaving();
  if (((await settled()) || !saving) && link) location.assign(link.href);
}

async function preview() {
  await settled();
  const button = document.getElementById("apply");
  if (!button || button.disabled) return;
  button.classList.add("htmx-request");
  await htmx.ajax("get", button.dataset.preview, { source: "#dialogs", target: "#dialogs" }).catch(() => {});
  button.classList.remove("htmx-request");
}

document.addEventListener("click", async (event) => {
  const { target } = event;
  const line = lineOf(target);
  const button = target.closest("button");
  const link = target.closest("a[href]");
  if (link && isSaving() && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    await settled();
    link.click();
  } else if (line && target === boxOf(line)) {
    const run = runTo(line, event);
    if (run) tickRows(run, target.checked);
    else tick(line, target.checked);
  } else if (!button) {
    if (line && !link && getSelection().isCollapsed) boxOf(line)?.focus({ preventScroll: true });
  } else if (button.dataset.answer) {
    boxOf(line).focus({ preventScroll: true });
    // The second click of a double click would hit the button that has taken this one's place.
    if (event.detail < 2) choose(button, runTo(line, event));
  } else if ("again" in button.dataset) change(line, lastAnswer, runTo(line, event));
  else if ("edit" in button.dataset) edit(line);
  else if ("page" in button.dataset) tickRows(rowsShown());
  else if (button.dataset.least) send({ do: "tick", least: button.dataset.least });
  else if (button.id === "apply") preview();
  else if (button.id === "start-over" && confirm("Forget all your ticks and changes on this sheet?")) {
    send({ do: "clear" }, button.dataset.mark);
  }
});

const PAGE_KEYS = {
  j: (line) => move(line, 1),
  k: (line) => move(line, -1),
  J: (line) => (line ? moveOn(line.parentElement.querySelector(".heading") ?? line) : move(line, 1)),
  K: (line) => focus(lines().slice(0, Math.max(0, lines().indexOf(line))).findLast((each) => each.matches(".heading"))),
  n: () => turn("next"),
  p: () => turn("prev"),
  t() {
    tickRows(rowsShown());
    // Where only unticked rows are listed, the next ones move up to this page.
    if (new URLSearchParams(location.search).get("state") === "unticked") settled().then(() => location.reload());
    else turn("next");
  },
  f: () => document.querySelector("[name=q]")?.select(),
  u: () => [...document.querySelectorAll("#toasts [data-undo]")].at(-1)?.requestSubmit(),
  "?": () => document.getElementById("shortcuts").showModal(),
};

/** Says whether the key means something on this line. */
function pressOn(line, key) {
  const button = [...line.querySelectorAll("[data-answer]")].find((each) => each.dataset.key === key);
  const action = editor.actionFor(key.toLowerCase());
  if (key === "x") tick(line, !boxOf(line).checked);
  else if (key === "X") tickRows(rowsShown().filter((row) => row.rowIndex <= line.rowIndex));
  else if (line.matches(".rule")) return false;
  else if (key === "e" || key === "Enter") return edit(line), true;
  else if (action && ("needs" in action.dataset || key !== action.dataset.key)) return edit(line, action.value), true;
  else if (line.matches(".all")) return false;
  else if (action) change(line, { action: action.value });
  else if (button) choose(button);
  else if (key === "." && lastAnswer) change(line, lastAnswer);
  else return false;
  moveOn(line);
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (document.querySelector("dialog:modal") || target.closest("#editor") || event.altKey) return;
  const line = lineOf(target);
  const arrow = line && { ArrowDown: "j", ArrowUp: "k" }[key];
  const moves = arrow || key === "j" || key === "k";
  if (event.ctrlKey || event.metaKey) {
    if (key !== "Enter") return;
    preview();
  } else if (target.matches("input:not([type=checkbox]), select, textarea")) {
    if (key !== "Escape") return;
    move(undefined, 1);
  } else if (event.repeat && !moves) return; // A key that is held down must not change rows unread.
  else if (Object.hasOwn(PAGE_KEYS, arrow || key)) PAGE_KEYS[arrow || key](line);
  else if (target !== boxOf(line) || !pressOn(line, key)) return;
  event.preventDefault();
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "dialogs" && target.querySelector("dialog")) document.getElementById("upload").close();
});

// Filtering leaves the page, which must not cut off a tick on its way.
document.addEventListener("submit", async (event) => {
  if (!isSaving() || !event.target.matches("[role=search]")) return;
  event.preventDefault();
  await settled();
  event.target.submit();
});

// The Back button may bring a page from before the last ticks.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
