// Guards on every form and button that sends a change to the server:
// it is sent once, for something that has been on screen, and with a CSRF token that is still valid.

/** Signing in again, in another tab, replaces the token that this page was drawn with. */
function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
}

(() => {
  /** How long a button that has just taken another's place stays disabled. */
  const UNSEEN_MS = 400;
  const SENT = "kgportal-sent";
  const SENDS = "button[hx-post], form:is([method=post], [hx-post]) button:not([type=button])";
  const LIST = '[hx-trigger*="history-changed"]';

  // Not `disabled`, which would take the focus away.
  function hold(buttons) {
    for (const button of buttons) button.ariaDisabled = "true";
    setTimeout(() => buttons.forEach((button) => (button.ariaDisabled = null)), UNSEEN_MS);
  }

  const holdWithin = (root) => hold([...root.querySelectorAll(SENDS)]);

  // After a decision the page or its list is drawn again, with the next item where the last one was.
  if (sessionStorage.getItem(SENT)) holdWithin(document);
  sessionStorage.removeItem(SENT);

  document.addEventListener(
    "click",
    (event) => {
      const button = event.target.closest(SENDS);
      // Enter in a text box presses its form's button too, but for text that was typed there.
      if (!button || !(event.detail || button === document.activeElement)) return;
      const doubleClick = event.detail > 1;
      if (!doubleClick && !button.ariaDisabled) return;
      event.preventDefault();
      event.stopPropagation();
      if (!doubleClick) toast("That came too soon after the page changed, so it was not applied.", "warning");
    },
    { capture: true },
  );

  // Holding Enter down would press one button after another.
  document.addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "Enter" || !event.repeat || event.target.matches("textarea")) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    },
    { capture: true },
  );

  document.addEventListener(
    "submit",
    ({ target: form }) => {
      const field = form.querySelector("[name=csrfmiddlewaretoken]");
      if (field) field.value = csrfToken() ?? field.value;
    },
    { capture: true },
  );
  addEventListener("submit", ({ target: form, defaultPrevented }) => {
    if (!defaultPrevented && form.getAttribute("method") === "post") sessionStorage.setItem(SENT, "1");
  });

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    const token = csrfToken();
    if (detail.verb === "get" || !token) return;
    detail.headers["X-CSRFToken"] = token;
    if (detail.formData.has("csrfmiddlewaretoken")) detail.formData.set("csrfmiddlewaretoken", token);
  });

  document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
    if (xhr.getResponseHeader("HX-Refresh")) sessionStorage.setItem(SENT, "1");
  });

  // The focus keeps its place in a list that is drawn again, and so passes to the next item. A curator who
  // has already moved on to a search box stays with that item instead, and keeps what they have typed.
  let searching;
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (!detail.target.matches(LIST)) return;
    const box = document.activeElement;
    searching = detail.target.contains(box) && box.matches("[role=combobox]") ? box : undefined;
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (!target.matches(LIST)) return;
    holdWithin(target);
    if (!searching) return;
    const decided = searching.closest(".picker").querySelector(".chip");
    const same = [...target.querySelectorAll("[role=combobox]")].find((box) => box.ariaLabel === searching.ariaLabel);
    const box = same ?? (decided ? document.getElementById(searching.id) : undefined);
    if (!box) return;
    box.focus();
    box.value = searching.value;
    if (box.value) box.dispatchEvent(new Event("input", { bubbles: true }));
  });

  // The page that offers to send a form again stands in for the form's own, to which the answer returns.
  const unsaved = document.querySelector("[data-stands-in-for]");
  if (unsaved) history.replaceState(null, "", unsaved.dataset.standsInFor);
})();
