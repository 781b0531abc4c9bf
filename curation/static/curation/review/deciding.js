// Sending decisions in the order in which they were taken, and taking them back.

import * as queue from "./queue.js";
import { request, showMessages, tell } from "./server.js";
import * as typing from "./typing.js";

const { preview } = document.getElementById("workbench").dataset;
const STORED = "kgportal-review-undo";
/** This tab's decisions, the latest last, each with where it was taken. */
const taken = JSON.parse(sessionStorage.getItem(STORED) ?? "[]");
const remember = () => sessionStorage.setItem(STORED, JSON.stringify(taken.slice(-100)));
let lastConcepts = [];
let chain = Promise.resolve();
let unfinished = 0;

/** `work` may give options for the reload that follows the last of a burst. Resolves when both are done. */
function inTurn(work) {
  unfinished += 1;
  queue.abandonReload();
  let reloaded;
  chain = chain.then(async () => {
    let options;
    try {
      options = await work();
    } finally {
      unfinished -= 1;
      if (!unfinished) reloaded = queue.reload(options);
    }
  }).catch(reportError);
  return chain.then(() => reloaded);
}

async function post(form, data, where) {
  const answer = await request(form.getAttribute("action"), { body: new URLSearchParams(data) });
  if (answer.text === undefined) return answer.status;
  showMessages(answer.text);
  const undoing = [...document.querySelectorAll("#toasts [data-undo]")].at(-1);
  taken.push({ id: Number(undoing.dataset.undo), url: undoing.getAttribute("action"), ...where });
  remember();
  if (data.has("concepts")) lastConcepts = data.getAll("concepts");
  return answer.status;
}

const here = () => ({ key: queue.currentKey(), page: queue.pageNumber() });

export const tooSoon = () => tell("That came before you could see what it would decide, so it was not applied.", "warning");

/** Moves on at once. A refusal brings the item back as it was left; a conflict is only shown. */
export function decideItem(form, data, unseenMs) {
  if (!queue.seen()) return tooSoon();
  const searching = form.querySelector("[role=combobox]");
  if (data.get("action") === "map" && !data.has("concepts") && !searching.value.trim()) return searching.focus();
  const where = here();
  if (data.has("concepts")) lastConcepts = data.getAll("concepts");
  const back = queue.leave(data.getAll("item"), unseenMs);
  inTurn(async () => {
    const status = await post(form, data, where);
    queue.outdate();
    if (status !== 200 && status !== 409) back();
  });
}

export function repeatMapping() {
  const form = queue.pane.querySelector("form:has([name=concepts_text])");
  if (!form) return;
  if (!lastConcepts.length) return tell("Nothing has been mapped yet.");
  const data = new FormData(form);
  for (const uri of lastConcepts) data.append("concepts", uri);
  decideItem(form, data);
}

/** Opens a dialog. What is typed meanwhile goes into it, and Escape calls it off. */
export async function ask(query) {
  const opener = typing.collecting() ? document.body : document.activeElement;
  typing.collect();
  await chain;
  const { text } = await request(`${preview}?${query}`);
  if (!typing.collecting()) return;
  if (text === undefined) return typing.discard();
  const holder = document.getElementById("preview");
  holder.innerHTML = text;
  // A dialog gives the focus back to where it was.
  document.activeElement.blur();
  opener.focus({ preventScroll: true });
  holder.querySelector("dialog").showModal();
  holder.querySelector("input[autofocus]")?.select();
  if (query.has("filter")) {
    // Only this dialog tells what a filter covers.
    const button = holder.querySelector(".primary");
    button.ariaDisabled = "true";
    setTimeout(() => (button.ariaDisabled = null), queue.UNSEEN_AFTER_CLICK_MS);
  }
  typing.deliver((control) => (control.matches("[role=combobox]") ? tooSoon() : control.form.requestSubmit()));
}

export function decideDialog(form) {
  const [dialog, data, where] = [form.closest("dialog"), new FormData(form), here()];
  const button = form.querySelector(".primary");
  if (button.disabled) return;
  const aboutCurrent = data.has("merge") && !form.querySelector("[type=checkbox][name=merge]");
  if (button.ariaDisabled || (aboutCurrent && !queue.seen())) return tooSoon();
  button.disabled = true;
  let typedOn = false;
  dialog.addEventListener("input", () => (typedOn = true), { once: true });
  inTurn(async () => {
    const status = await post(form, data, where);
    button.disabled = false;
    if (status !== 200) return;
    const interrupted = (typedOn && dialog.open) || queue.typingInPane();
    dialog.close();
    dialog.remove();
    const keys = data.getAll("item");
    if (!keys.length) queue.selected.clear();
    queue.outdate({ current: true });
    queue.leave([...keys, ...(keys.length ? [] : [where.key])]);
    if (interrupted) typing.discard();
    if (!keys.length) return { key: where.key };
  });
}

export function undo() {
  const undoing = inTurn(async () => {
    const last = taken.at(-1);
    if (!last) return tell("Nothing here is left to undo. The history has every decision.");
    const { status, text } = await request(last.url, { body: new URLSearchParams() });
    if (text !== undefined) showMessages(text);
    // After a conflict it cannot be undone from here, and must not block those before it.
    if (text !== undefined || status === 409 || status === 404) return forget(last.id);
  });
  queue.suspended(undoing);
}

function forget(id) {
  const at = taken.findIndex((each) => each.id === id);
  const [where] = at < 0 ? [] : taken.splice(at, 1);
  remember();
  queue.outdate({ current: true });
  return where && { key: where.key, page: where.page };
}

document.body.addEventListener("history-changed", ({ detail }) => {
  queue.suspended(inTurn(() => forget(detail.decision)));
});
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());
