// Talking to the API, and putting what the server draws into the page.

export function complain(text) {
  const toast = document.getElementById("toast");
  toast.textContent = text;
  toast.hidden = false;
  toast.onclick = () => (toast.hidden = true);
}

/** The reply, if it is a success; otherwise an error whose message is fit to show. */
export async function send(method, url, body, signal) {
  const json = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const reply = await fetch(url, { method, signal, ...json }).catch(() => {
    throw new Error(document.body.dataset.offline);
  });
  if (!reply.ok) throw new Error(reasonIn(await reply.text()));
  return reply;
}

export function reasonIn(text) {
  try {
    return JSON.parse(text).error;
  } catch {
    return text || document.body.dataset.offline;
  }
}

/** Show that the control is at work, and any failure. */
export async function working(control, task) {
  document.getElementById("toast").hidden = true;
  control.ariaBusy = "true";
  try {
    await task();
  } catch (error) {
    complain(error.message);
  } finally {
    control.ariaBusy = null;
  }
}

/** Replace the parts of the page that the selector picks with those of the same ids in the HTML. */
export function swap(html, selector) {
  const focused = document.activeElement.id;
  for (const part of new DOMParser().parseFromString(html, "text/html").querySelectorAll(selector)) {
    document.getElementById(part.id).replaceWith(part);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  showLocalTimes();
}

export function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    // Swedish is the locale that writes 2024-03-01 09:30.
    time.textContent = new Date(time.dateTime).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
  }
}
