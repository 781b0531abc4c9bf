// Talking to the portal as htmx does, so that its errors and messages arrive as toasts.
// `toast`, `sessionEnded` and `csrfToken` come from the scripts of every page.

const headers = { "HX-Request": "true", "HX-Current-URL": location.href };

export const tell = (text, level = "info") => toast(text, level);

/** Gives `{status, text}`; `text` only on success. A failure is shown, unless it is `quiet`. */
export async function request(url, { body, quiet } = {}) {
  let response, text;
  body?.set("csrfmiddlewaretoken", csrfToken() ?? document.querySelector("[name=csrfmiddlewaretoken]").value);
  try {
    response = await fetch(url, { headers, method: body ? "POST" : "GET", body });
    text = await response.text();
  } catch {
    if (!quiet) fail(`The server cannot be reached${body ? ", so that may not have been saved" : ""}.`);
    return { status: 0 };
  }
  if (response.redirected || response.headers.has("HX-Redirect")) {
    // Leaving for the sign-in page would lose what has been entered.
    if (!quiet) sessionEnded();
    return { status: 401 };
  }
  if (response.ok) return { status: response.status, text };
  if (quiet) return { status: response.status };
  if (response.headers.get("HX-Retarget") === "#toasts") htmx.swap("#toasts", text, { swapStyle: "beforeend" });
  else fail(`The server answered with error ${response.status}.`);
  return { status: response.status };
}

const fail = (text) => tell(text, "error");

/** Shows the messages in an answer in place of earlier good news, which would pile up. */
export function showMessages(text) {
  for (const toast of document.querySelectorAll("#toasts > :is(.success, .info)")) toast.remove();
  htmx.swap("#toasts", text, { swapStyle: "none" });
}
