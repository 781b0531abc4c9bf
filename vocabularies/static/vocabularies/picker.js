// The concept picker (vocabularies/picker.py): a combobox whose choices become chips.
// It listens on the document, so a picker that arrives through htmx needs no setting up.

(() => {
  const DELAY_MS = 120;
  const AGAIN_MS = 600;
  const MOST_LOOKS = 30;
  const BOX = ".picker [role=combobox]";
  let timer, request;

  const part = (inside, selector) => inside.closest(".picker").querySelector(selector);
  const menuOf = (box) => part(box, "[role=listbox]");
  const activeOption = (box) => part(box, "[aria-selected=true]");
  const announce = (box, text) => (part(box, "[role=status]").textContent = text);
  const nounOf = (box) => box.closest(".picker").dataset.noun ?? "Concept";
  const changed = (box) => box.dispatchEvent(new Event("change", { bubbles: true }));

  function close(box) {
    clearTimeout(timer);
    request?.abort();
    menuOf(box).hidden = true;
    menuOf(box).replaceChildren();
    box.ariaExpanded = "false";
    box.removeAttribute("aria-activedescendant");
    part(box, ".help").textContent = "";
  }

  // The menu is fixed to the window, so that a scrolling table or dialog cannot clip it.
  function place(box) {
    const { left, top, bottom, width } = box.getBoundingClientRect();
    const menu = menuOf(box);
    const below = innerHeight - bottom;
    const upwards = below < 220 && top > below;
    const wide = Math.min(Math.max(width, 380), innerWidth - 16);
    Object.assign(menu.style, {
      width: `${wide}px`,
      left: `${Math.max(8, Math.min(left, innerWidth - wide - 8))}px`,
      top: upwards ? "auto" : `${bottom}px`,
      bottom: upwards ? `${innerHeight - top + 4}px` : "auto",
      maxHeight: `${Math.min(400, (upwards ? top : below) - 12)}px`,
    });
  }

  function activate(box, option) {
    activeOption(box)?.setAttribute("aria-selected", "false");
    option.ariaSelected = "true";
    box.setAttribute("aria-activedescendant", option.id);
    option.scrollIntoView({ block: "nearest" });
  }

  function explain(box, text) {
    close(box);
    part(box, ".help").textContent = text;
    announce(box, text);
  }

  // `looks` counts how often it has looked for this text already, while a service has yet to answer.
  async function look(box, looks = 0) {
    clearTimeout(timer);
    const query = box.value.trim();
    if (!query) return close(box);
    request?.abort();
    request = new AbortController();
    const menu = menuOf(box);
    let wasActive;
    try {
      const url = `${box.closest(".picker").dataset.url}&q=${encodeURIComponent(query)}${looks ? "&ask" : ""}`;
      const response = await fetch(url, { signal: request.signal, redirect: "error" });
      if (!response.ok) throw new Error(response.statusText);
      const options = await response.text();
      wasActive = looks ? [...menu.children].indexOf(activeOption(box)) : 0;
      menu.innerHTML = options;
    } catch (error) {
      if (error.name !== "AbortError") explain(box, "The search failed. Reload the page and try again.");
      return;
    }
    const awaited = menu.querySelector("[data-awaited]");
    awaited?.remove();
    const notice = awaited?.dataset.awaited ?? "";
    if (menu.children.length) show(box, wasActive, notice);
    else explain(box, notice || `No ${nounOf(box).toLowerCase()} fits. Try fewer letters.`);
    if (awaited && looks < MOST_LOOKS) timer = setTimeout(look, AGAIN_MS + 100 * looks, box, looks + 1);
  }

  function show(box, active, notice) {
    const menu = menuOf(box);
    [...menu.children].forEach((option, index) => (option.id = `${menu.id}-${index}`));
    menu.hidden = false;
    box.ariaExpanded = "true";
    part(box, ".help").textContent = notice;
    place(box);
    activate(box, menu.children[active] ?? menu.firstElementChild);
    announce(box, `${nounOf(box)}s found: ${menu.children.length}${notice && `. ${notice}`}`);
  }

  function choose(box, option) {
    const { name, multiple } = box.closest(".picker").dataset;
    const chips = part(box, ".chips");
    const chip = option.querySelector("template").content.firstElementChild;
    const field = chip.querySelector("input");
    field.name = name;
    if (box.hasAttribute("form")) field.setAttribute("form", box.getAttribute("form"));
    for (const other of [...chips.children]) {
      if (multiple === undefined || other.querySelector("input").value === field.value) other.remove();
    }
    chips.append(chip);
    box.value = "";
    close(box);
    announce(box, `Chosen: ${chip.dataset.label}`);
    changed(box);
  }

  function drop(box, chip) {
    chip.remove();
    box.focus();
    announce(box, `Removed: ${chip.dataset.label}`);
    changed(box);
  }

  function press(box, event) {
    const open = !menuOf(box).hidden;
    const active = activeOption(box);
    const lastChip = part(box, ".chips").lastElementChild;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const options = [...menuOf(box).children];
      const step = event.key === "ArrowDown" ? 1 : -1;
      const from = active ? options.indexOf(active) : Math.min(0, -step);
      if (open) activate(box, options.at((from + step) % options.length));
      else look(box);
    } else if (event.key === "Enter" && box.value.trim()) {
      if (active) choose(box, active);
      else look(box);
    } else if (event.key === "Escape" && open) close(box);
    else if (event.key === "Backspace" && !box.value && lastChip && !event.repeat) drop(box, lastChip);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  const on = (type, selector, handle) =>
    document.addEventListener(
      type,
      (event) => {
        const element = event.target.closest?.(selector);
        if (element) handle(element, event);
      },
      { capture: true },
    );

  on("input", BOX, (box) => {
    // Enter must not take a choice that was offered for other text.
    activeOption(box)?.setAttribute("aria-selected", "false");
    box.removeAttribute("aria-activedescendant");
    request?.abort();
    clearTimeout(timer);
    timer = setTimeout(look, DELAY_MS, box);
  });
  on("keydown", BOX, (box, event) => event.isComposing || press(box, event));
  on("focusout", BOX, close);
  // Only choosing and removing count as a change; leaving the text box does not.
  on("change", BOX, (box, event) => event.isTrusted && event.stopPropagation());
  on("mousedown", ".picker [role=listbox]", (menu, event) => event.preventDefault());
  on("click", ".picker [role=option]", (option) => choose(part(option, "[role=combobox]"), option));
  on("click", ".picker .chip button", (button) => drop(part(button, "[role=combobox]"), button.closest("li")));

  for (const type of ["scroll", "resize"]) {
    addEventListener(type, () => document.querySelectorAll(`${BOX}[aria-expanded=true]`).forEach(place), true);
  }
})();
