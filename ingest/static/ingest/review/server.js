// Talking to the portal as htmx does, so that its errors and messages arrive as toasts.

const headers = { "HX-Request": "true", ...JSON.parse(document.body.getAttribute("hx-headers")) };

export function tell(text, level = "info") {
  const toast = Object.assign(document.createElement("div"), { className: `toast ${level}`, textContent: text });
  document.querySelector("#toasts > [data-passing]")?.remove();
  toast.dataset.passing = "";
  document.getElementById("toasts").append(toast);
  setTimeout(() => toast.remove(), 6000);
}

/** Gives `{status, text}`; `text` only on success. A failure is shown, unless it is `quiet`. */
export async function request(url, { body, quiet } = {}) {
  let response, text;
  try {
    response = await fetch(url, { headers, method: body ? "POST" : "GET", body });
    text = await response.text();
  } catch {
    if (!quiet) fail(`The server cannot be reached${body ? ", so that may not have been saved" : ""}.`);
    return { status: 0 };
  }
  if (response.redirected || response.headers.has("HX-Redirect")) {
    // The session has ended.
    location.reload();
    return { status: 401 };
  }
  if (response.ok) return { status: response.status, text };
  if (quiet) return { status: response.status };
  if (response.headers.get("HX-Retarget") === "#toasts") htmx.swap("#toasts", text, { swapStyle: "beforeend" });
  else fail(`The server answered with error ${response.status}.`);
  return { status: response.status };
}

function fail(text) {
  tell(text, "error");
  // A modal dialog would cover it.
  document.querySelector("dialog:modal")?.prepend(document.querySelector("[data-passing]"));
}

/** Shows the messages in an answer in place of earlier good news, which would pile up. */
export function showMessages(text) {
  for (const toast of document.querySelectorAll("#toasts > :is(.success, .info)")) toast.remove();
  htmx.swap("#toasts", text, { swapStyle: "none" });
}
