// The list, the current item, and the next few, which are fetched ahead so that moving on needs no request.

import { request } from "./server.js";
import * as typing from "./typing.js";

const AHEAD = 3;
/** Nobody reads an item and answers it sooner, so an earlier key was meant for the one before. */
export const UNSEEN_MS = 250;
/** After a click, the usual limit of a double click. */
export const UNSEEN_AFTER_CLICK_MS = 500;
const COMMENTS_AFTER_MS = 200;
/** Counting a long queue is slow, so with more than a few items it waits for a pause in the work. */
const FACETS_AFTER_MS = 1500;
const FEW = 20;
const list = document.getElementById("queue");
const facets = document.getElementById("facets");
export const pane = document.getElementById("item");
export const TEXT = "textarea, select, input:not([type=checkbox])";

export const selected = new Set();
const skipped = new Set();
/** Decided here, and perhaps not yet on the server. */
const leaving = new Set();
/** Elements, not HTML, so that what was typed into an item is still there on coming back. */
const articles = new Map();
let current = list.querySelector("[aria-current][data-item]")?.dataset.item;
let place = 0;
let version = 0;
let facetsTimer;
/** When the item in the pane can first be decided. */
let seenAt = 0;
let unseenTimer;
let showing = Promise.resolve();
const suspensions = new Set();

const rows = () => [...list.querySelectorAll("li[data-item]:not([hidden])")];
const rowOf = (key) => rows().find((row) => row.dataset.item === key);
export const typingInPane = () => Boolean(pane.querySelector(`:is(${TEXT}):focus`));
export const currentKey = () => current;
export const pageNumber = () => Number(list.querySelector("[data-page]")?.dataset.page ?? 1);

export function filterQuery() {
  const query = new URLSearchParams(location.search);
  query.delete("at");
  query.delete("page");
  return query;
}

async function fetchArticle(row, quiet) {
  const asked = version;
  const { text } = await request(row.dataset.url, { quiet });
  if (text === undefined) return;
  const holder = document.createElement("div");
  holder.innerHTML = text;
  const article = holder.querySelector("article");
  // An answer that a decision overtook may list variants which that decided.
  if (mentions(article, leaving)) return;
  const key = row.dataset.item;
  if (!articles.get(key)?.article.isConnected) articles.set(key, { article, version: asked });
  return articles.get(key).article;
}

const mentions = (article, keys) => [...article.querySelectorAll("[name=item]")].some(({ value }) => keys.has(value));

let fetchingAhead = false;
async function fetchAhead() {
  if (fetchingAhead) return;
  fetchingAhead = true;
  const tried = new Set();
  const due = ({ dataset: { item } }) => articles.get(item)?.version !== version && !tried.has(`${item} ${version}`);
  // One at a time, so that a decision never queues behind them.
  for (let row; (row = rows().slice(place + 1, place + 1 + AHEAD).find(due)); ) {
    tried.add(`${row.dataset.item} ${version}`);
    await fetchArticle(row, true);
  }
  fetchingAhead = false;
}

/** Whether the pane has shown the current item for long enough, at the time of a key or click. */
export const seen = (time = performance.now()) => !suspensions.size && !pane.ariaBusy && time >= seenAt;

/** The current item once it has arrived, open to typing and ticking even if it is too new to be decided. */
export async function arrived() {
  while (suspensions.size || pane.ariaBusy) await Promise.all([...suspensions, showing]);
  pane.inert = false;
  return pane;
}

function countAsNew(unseenMs) {
  seenAt = performance.now() + unseenMs;
  pane.inert = true;
  clearTimeout(unseenTimer);
  unseenTimer = setTimeout(() => {
    seenAt = Math.min(seenAt, performance.now());
    pane.inert = Boolean(pane.ariaBusy);
  }, unseenMs);
}

/** Lets nothing be decided until `work` is done, because that may replace the current item. */
export function suspended(work) {
  const done = work.finally(() => suspensions.delete(done));
  suspensions.add(done);
}

export function show(row, unseenMs = UNSEEN_MS) {
  // A refusal, an undo or a colleague's decision may take an item away while the curator types in it.
  if (typingInPane() && !articles.get(row?.dataset.item)?.article.isConnected) typing.discard();
  return (showing = draw(row, unseenMs));
}

async function draw(row, unseenMs) {
  list.querySelector("li[aria-current]")?.removeAttribute("aria-current");
  current = row?.dataset.item;
  const query = filterQuery();
  if (pageNumber() > 1) query.set("page", pageNumber());
  if (current) query.set("at", current);
  history.replaceState(null, "", `${location.pathname}?${query}`);
  pane.ariaBusy = null;
  if (!row) return pane.replaceChildren();
  place = rows().indexOf(row);
  row.ariaCurrent = "true";
  // With the frame's own layout, instead of forcing one now.
  requestAnimationFrame(() => row.isConnected && scrollTo(row));
  let article = articles.get(current)?.article;
  if (!article) {
    // Keys and clicks must not decide the item that is still showing.
    pane.ariaBusy = pane.inert = true;
    article = await fetchArticle(row);
    if (current !== row.dataset.item) return;
  }
  pane.ariaBusy = null;
  // One that is open stays so: a box in it would lose the focus, and the next letters would act as shortcuts.
  pane.inert = !article?.isConnected || (pane.inert && performance.now() < seenAt);
  if (!article) return pane.replaceChildren();
  if (!article.isConnected) {
    pane.replaceChildren(article);
    countAsNew(unseenMs);
    requestAnimationFrame(() => (pane.scrollTop = 0));
    // Comments are fetched for an item that the curator stays on.
    setTimeout(() => article.isConnected && htmx.process(article), COMMENTS_AFTER_MS);
    document.getElementById("spoken").textContent = article.querySelector("header, h2").textContent;
  }
  fetchAhead();
}

function scrollTo(row) {
  const box = row.parentElement;
  const margin = Math.min(2 * row.offsetHeight, box.clientHeight / 4);
  const lowest = row.offsetTop + row.offsetHeight + margin - box.clientHeight;
  box.scrollTop = Math.max(lowest, Math.min(box.scrollTop, row.offsetTop - margin));
}

export function move(step) {
  const row = rows()[place + step];
  if (row) show(row);
  else if (list.querySelector(step > 0 ? "[rel=next]" : "[rel=prev]")) {
    suspended(reload({ page: pageNumber() + step, at: step > 0 ? 0 : Infinity }));
  }
}

export function skip() {
  skipped.add(current);
  mark();
  move(1);
}

export function select(key, chosen = !selected.has(key)) {
  if (chosen) selected.add(key);
  else selected.delete(key);
  mark();
}

function mark() {
  for (const row of list.querySelectorAll("li[data-item]")) {
    const key = row.dataset.item;
    row.hidden = leaving.has(key);
    row.classList.toggle("skipped", skipped.has(key));
    for (const box of row.querySelectorAll("[name=selected]")) box.checked = selected.has(key);
  }
  for (const each of list.querySelectorAll("[data-with-selection]")) each.textContent = `${selected.size} selected:`;
  for (const each of list.querySelectorAll("[data-with-selection], [data-needs-selection]")) each.hidden = !selected.size;
  for (const each of list.querySelectorAll("[data-without-selection]")) each.hidden = selected.size > 0;
}

/** Takes items off the list before the server has answered, and shows the next. Gives a way back to them. */
export function leave(keys, unseenMs) {
  if (pane.contains(document.activeElement)) document.activeElement.blur();
  const left = articles.get(current);
  const from = current;
  const next = rows().slice(place).find((row) => !keys.includes(row.dataset.item));
  place = rows().slice(0, place).filter((row) => !keys.includes(row.dataset.item)).length;
  for (const key of keys) {
    leaving.add(key);
    selected.delete(key);
  }
  for (const [key, { article }] of articles) if (mentions(article, leaving)) articles.delete(key);
  mark();
  show(next, unseenMs);
  return () => {
    for (const key of keys) leaving.delete(key);
    mark();
    articles.set(from, left);
    if (rowOf(from)) show(rowOf(from));
  };
}

/** Says that the server's state has moved on: suggestions learn from each decision. */
export function outdate({ current: too } = {}) {
  version += 1;
  const near = new Set(too ? [] : rows().slice(place, place + 1 + AHEAD).map((row) => row.dataset.item));
  for (const key of articles.keys()) if (!near.has(key)) articles.delete(key);
}

let reloads = 0;
/** Drops the answer to a reload that is under way, which a new decision has made out of date. */
export const abandonReload = () => (reloads += 1);

/** Fetches the list again, and stays on the current item or, if that has gone, in its place. */
export async function reload({ page = pageNumber(), key, at } = {}) {
  const mine = (reloads += 1);
  const query = filterQuery();
  query.set("page", page);
  const { text } = await request(`${location.pathname}?${query}`);
  if (text === undefined || mine !== reloads) return;
  const scrolled = list.querySelector(".list")?.scrollTop;
  list.innerHTML = text;
  list.parentElement.classList.toggle("idle", !rows().length);
  list.querySelector(".list")?.scrollTo(0, scrolled);
  leaving.clear();
  mark();
  const kept = rowOf(key) ?? (at === undefined ? rowOf(current) : undefined);
  await show(kept ?? rows()[Math.min(at ?? place, rows().length - 1)]);
  if (at !== undefined) return;
  clearTimeout(facetsTimer);
  facetsTimer = setTimeout(loadFacets, rows().length > FEW ? FACETS_AFTER_MS : 0);
}

async function loadFacets() {
  const { text } = await request(`${facets.dataset.url}?${filterQuery()}`);
  if (text === undefined || facets.querySelector("select:focus")) return;
  facets.innerHTML = text;
  document.getElementById("exact").replaceChildren(...facets.querySelectorAll("button"));
}

list.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || link.matches(".button") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (link.closest("[data-item]")) show(link.closest("[data-item]"));
  else suspended(reload({ page: new URL(link.href).searchParams.get("page"), at: 0 }));
});

list.addEventListener("change", ({ target }) => {
  const keys = target.dataset.checkAll ? rows().map((row) => row.dataset.item) : [target.value];
  for (const key of keys) select(key, target.checked);
});

if (current) {
  articles.set(current, { article: pane.firstElementChild, version });
  show(rowOf(current));
}
loadFacets();
