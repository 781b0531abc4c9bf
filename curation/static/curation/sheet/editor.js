// Changing a row, a family or all rows in place. The form is already in the page, so no typed letter is lost.

const editor = document.getElementById("editor");
const form = editor?.querySelector("form");
const home = editor?.parentElement;
const picker = form?.querySelector(".picker");
const searchUrl = picker?.dataset.url;
const recordPicker = form?.querySelector("[data-option=record] .picker");
const recordsUrl = recordPicker?.dataset.url;
let owner, handlers;

const chosenAction = () => form.querySelector("[name=action]:checked");

/** The radio button of the action that this key chooses. */
export const actionFor = (key) => [...form.querySelectorAll("[name=action]")].find((each) => each.dataset.key === key);

export function close() {
  if (!owner) return;
  const hadFocus = editor.contains(document.activeElement);
  home.append(editor);
  if (hadFocus) document.querySelector(`#${owner} .tick input`)?.focus();
  owner = undefined;
}

function showOptions() {
  const { options, one } = chosenAction().dataset;
  for (const part of form.querySelectorAll("[data-option]")) part.hidden = !options.includes(part.dataset.option);
  picker.toggleAttribute("data-multiple", one === undefined);
  for (const box of form.querySelectorAll(".suggested input")) box.type = one === undefined ? "checkbox" : "radio";
}

function firstField() {
  return form.querySelector("[data-option]:not([hidden]) :is([role=combobox], textarea, input[name=label])");
}

function suggestion([uri, label]) {
  const chip = Object.assign(document.createElement("label"), { className: "chip" });
  chip.append(Object.assign(document.createElement("input"), { type: "checkbox", name: "concepts", value: uri }), label);
  return chip;
}

/** `rows` are those that `line` stands for on this page. `on.save` says whether the answer was taken. */
export function open(line, rows, action, on) {
  close();
  [owner, handlers] = [line.id, on];
  const abouts = rows.map((row) => JSON.parse(row.dataset.row));
  const [about] = abouts;
  const one = line.matches("[data-row]");
  const subject = line.querySelector("[data-subject]").textContent;
  form.reset();
  form.querySelector("legend").textContent = one ? `Change “${subject}”` : `Change every row: ${subject}`;
  const radios = [...form.querySelectorAll("[name=action]")];
  for (const radio of radios) {
    radio.parentElement.hidden = !abouts.some(({ actions }) => !actions.length || actions.includes(radio.value));
  }
  // An action that needs nothing has a button of its own, so whoever opens the editor wants another.
  const current = radios.find((radio) => radio.value === (action ?? about.answer.action));
  const stays = action || about.answer.label || "needs" in current.dataset;
  const other = radios.find((radio) => "needs" in radio.dataset && !radio.parentElement.hidden);
  (stays ? current : (other ?? current)).checked = true;
  picker.querySelector(".chips").replaceChildren();
  picker.dataset.url = searchUrl + about.prefer.map((id) => `&prefer=${id}`).join("");
  if (recordPicker) {
    recordPicker.querySelector(".chips").replaceChildren();
    recordPicker.dataset.url = `${recordsUrl}?type=${encodeURIComponent(about.type)}`;
  }
  const concepts = Object.entries(Object.assign({}, ...abouts.map((each) => each.concepts)));
  form.querySelector(".suggested").replaceChildren(...concepts.slice(0, 12).map(suggestion));
  form.elements.label.value = one ? about.answer.label : "";
  form.elements.label.placeholder = one ? subject : "";
  form.elements.parts.value = one ? about.parts.join("\n") : "";
  showOptions();
  line.after(editor);
  (firstField() ?? chosenAction()).focus({ preventScroll: true });
  editor.scrollIntoView({ block: "nearest" });
}

// Taking a concept from the list is the whole change, unless Shift says that more will follow.
let takingOne = false;
for (const type of ["keydown", "click"]) {
  const note = ({ key, target, shiftKey }) => {
    takingOne = !shiftKey && (key ? key === "Enter" && target.matches("[role=combobox]") : target.closest("[role=option]"));
  };
  addEventListener(type, note, { capture: true });
}

form?.addEventListener("change", ({ target }) => {
  if (target.name === "action") showOptions();
  else if (target.matches("[role=combobox]") && takingOne) form.requestSubmit();
});

form?.addEventListener("click", ({ target, detail }) => {
  if (target.closest("[data-cancel]")) close();
  // Not after an arrow key, which clicks too, and must be able to go on to the next action.
  else if (target.name === "action" && detail) setTimeout(() => firstField()?.focus());
});

form?.addEventListener("keydown", (event) => {
  if (event.key === "Escape") close();
  else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  else return;
  event.preventDefault();
  event.stopPropagation();
});

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const data = new FormData(form);
  const editing = owner;
  const taken = await handlers.save({ ...Object.fromEntries(data), concepts: data.getAll("concepts") });
  if (!taken || owner !== editing) return;
  close();
  handlers.saved();
});
