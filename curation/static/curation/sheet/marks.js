// Sending ticks and changes to the server, one after another. It answers with the parts of the page that differ.

const grid = document.getElementById("sheet");
const STORE = `sheet-seen:${grid?.dataset.identity}`;
let queue = Promise.resolve();
let waiting = 0;

export const rowsShown = () => [...document.querySelectorAll("#sheet tr[data-row]")];

/** By row, the answer that this tab showed last. A tick across pages leaves out rows that have changed since. */
const seen = JSON.parse(sessionStorage.getItem(STORE)) ?? {};

function look() {
  for (const row of rowsShown()) seen[row.id] = row.dataset.seen;
  sessionStorage.setItem(STORE, JSON.stringify(seen));
  for (const box of document.querySelectorAll("#sheet .tick input")) {
    box.indeterminate = "some" in box.dataset;
    // A tick that the server has not taken must not look as if it had.
    if (!waiting) box.checked = box.defaultChecked;
  }
}

/** Resolves to whether it succeeded. A failure shows as a toast. */
export function send(values, address = grid.dataset.mark) {
  waiting += 1;
  const request = async () => {
    let succeeded = false;
    const source = document.getElementById("dialogs");
    const note = ({ detail }) => (succeeded = detail.xhr.status === 200);
    source.addEventListener("htmx:afterRequest", note);
    const shown = rowsShown().map((row) => row.id);
    const all = { ...values, shown: shown.join(" "), seen: values.do === "tick" ? JSON.stringify(seen) : "" };
    await htmx.ajax("post", address, { source, values: all, swap: "none" }).catch(() => {});
    source.removeEventListener("htmx:afterRequest", note);
    waiting -= 1;
    look();
    if (succeeded) document.getElementById("spoken").textContent = document.querySelector("#sheet-bar p").textContent;
    return succeeded;
  };
  return (queue = queue.then(request));
}

/** Resolves once all that was sent has arrived, to whether the last of it succeeded. */
export const settled = () => queue;

export const isSaving = () => waiting > 0;

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
look();
