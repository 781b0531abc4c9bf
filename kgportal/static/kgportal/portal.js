// Behaviour that any page can ask for with an attribute:
//   data-open="ID"      a button that opens that dialog
//   data-modal          a dialog that opens as soon as it arrives, on a page or through htmx
//   data-dismiss        a button that closes its dialog or toast
//   data-confirm="…"    a form or button that asks before it submits
//   data-autosubmit     a form or control that submits on change
//   data-copy="ID"      a button that copies that element's text
//   data-check-all="N"  a checkbox that sets all the checkboxes named N

const TOAST_MS = 6000;

function toast(text, level) {
  const element = document.createElement("div");
  element.className = `toast ${level}`;
  element.textContent = text;
  for (const same of document.querySelectorAll(".toast")) if (same.textContent === text) same.remove();
  // A modal dialog would cover it.
  const dialog = document.querySelector("dialog:modal");
  if (dialog) dialog.prepend(element);
  else document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

function sessionEnded() {
  if (document.querySelector("[data-unsaved]")) return;
  toast("Your session has ended. Sign in, in a new tab, then go on here.", "error");
}

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent.trim());
    toast("Copied.", "success");
  } catch {
    // Browsers offer the clipboard only on HTTPS and localhost.
    getSelection().selectAllChildren(source);
  }
}

// On a phone, the current tab may lie beyond the edge of its row.
for (const tab of document.querySelectorAll(".tabs > [aria-current]")) {
  tab.parentElement.scrollLeft = tab.getBoundingClientRect().right - innerWidth * 0.75;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.matches(".sidebar-toggle")) button.ariaExpanded = button.ariaExpanded !== "true";
  if (button.dataset.open) document.getElementById(button.dataset.open).showModal();
  if (button.dataset.copy) copy(document.getElementById(button.dataset.copy));
  if ("dismiss" in button.dataset) {
    const owner = button.closest(".toast, dialog");
    if (owner.matches("dialog")) owner.close();
    else owner.remove();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.dataset.checkAll) {
    for (const box of document.getElementsByName(target.dataset.checkAll)) box.checked = target.checked;
  }
  if (target.closest("[data-autosubmit]")) target.form?.requestSubmit();
});

document.addEventListener(
  "submit",
  (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

const overflowWatcher = new ResizeObserver((entries) => {
  for (const { target } of entries) if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
});

document.addEventListener("htmx:load", ({ target }) => {
  const within = (selector) => [target, ...target.querySelectorAll(selector)].filter((e) => e.matches(selector));
  for (const dialog of within("dialog[data-modal]:not([open])")) dialog.showModal();
  // A table that scrolls sideways must be within the keyboard's reach.
  for (const table of within(".table-wrap")) overflowWatcher.observe(table);
  // Errors, warnings and toasts with something to act on stay until they are dismissed.
  for (const element of within(".toast:is(.success, .info):not(:has(a, form))")) {
    setTimeout(() => element.remove(), TOAST_MS);
  }
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr } = detail;
  // 422 is a form that comes back with its errors.
  if (xhr.getResponseHeader("HX-Retarget") === "#toasts" || xhr.status === 422) {
    detail.shouldSwap = true;
    detail.isError = false;
  }
});

// Each try after a session has ended brings the same message, and any success outdates it.
document.addEventListener("htmx:load", ({ target }) => {
  const UNSAVED = ".toast:has([data-unsaved])";
  if (!target.matches(`${UNSAVED}, .toast.success`)) return;
  for (const earlier of document.querySelectorAll(UNSAVED)) if (earlier !== target) earlier.remove();
});

// Leaving for the sign-in page would lose a decision that is being made, or that was not saved.
function stayIfSignedOut(event) {
  const { xhr } = event.detail;
  if (xhr.status !== 401 || !xhr.getResponseHeader("HX-Redirect")) return;
  if (!document.querySelector("dialog:modal, [data-unsaved], [data-follows-history]")) return;
  event.preventDefault();
  event.stopPropagation();
  sessionEnded();
}
// On the element itself, since it may have left the page before its answer comes.
document.addEventListener("htmx:beforeSend", ({ target }) => target.addEventListener("htmx:beforeOnLoad", stayIfSignedOut));

// A modal dialog would cover a toast and make it inert, so an error shows inside the dialog.
document.addEventListener("htmx:load", ({ target }) => {
  const dialog = document.querySelector("dialog:modal");
  if (dialog && target.matches(".toast.error")) {
    dialog.querySelector(".toast")?.remove();
    dialog.prepend(target);
  }
});

// Undo in a toast reloads the page, unless the page follows the event `history-changed` by itself.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  const follows = document.querySelector('[hx-trigger*="history-changed"], [data-follows-history]');
  if (detail.elt.matches("[data-undo]") && !follows) detail.parameters.reload = "1";
});

document.addEventListener("htmx:responseError", ({ detail }) => {
  toast(`The server answered with error ${detail.xhr.status}.`, "error");
});
document.addEventListener("htmx:sendError", () => toast("The server cannot be reached.", "error"));
