// What every page does, driven by data- attributes.
import { send, showLocalTimes, swap, working } from "./common.js";

function confirmed(question, button) {
  const dialog = document.getElementById("confirm");
  const yes = dialog.querySelector("[value=yes]");
  dialog.querySelector("p").textContent = question;
  yes.textContent = button.textContent;
  yes.classList.toggle("danger", button.classList.contains("danger"));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// data-send="METHOD url" on a button or a form, with an optional data-confirm and data-then.
async function act({ dataset }, button, body) {
  if (button.ariaBusy || (dataset.confirm && !(await confirmed(dataset.confirm, button)))) return;
  await working(button, async () => {
    await send(...dataset.send.split(" "), body);
    if (dataset.then) location.assign(dataset.then);
    else location.reload();
  });
}

// An export can take a while or be refused, and a plain link would show neither.
async function download(link) {
  const reply = await send("GET", link.href);
  const [, encoded, plain] = reply.headers.get("Content-Disposition").match(/filename\*=utf-8''(.+)|filename="(.+)"/);
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download: plain ?? decodeURIComponent(encoded) }).click();
  URL.revokeObjectURL(href);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-send]");
  const link = event.target.closest("a[data-download]");
  closeMenus(link ? null : event.target);
  if (button) act(button, button);
  if (link) {
    event.preventDefault();
    working(link.closest(".menu")?.querySelector("summary") ?? link, () => download(link));
  }
});

document.addEventListener("dblclick", (event) => event.target.closest(".rows tbody tr")?.querySelector("th a").click());

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.send) return;
  event.preventDefault();
  act(form, form.querySelector("button"), Object.fromEntries(new FormData(form)));
});

document.querySelector("[data-import]")?.addEventListener("change", ({ target }) => {
  const [file] = target.files;
  working(target.parentElement, async () => {
    const body = { file_name: file.name, text: await file.text() };
    target.value = "";
    await send("POST", target.dataset.import, body);
    location.reload();
  });
});

// data-key="x" makes x the element's shortcut, except while the person is typing.
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    closeMenus(null);
    document.getElementById("toast").hidden = true;
  }
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const element = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === event.key);
  if (!element) return;
  event.preventDefault();
  element.focus();
  element.click();
});

// Scroll events do not bubble, so they are caught on the way down.
document.addEventListener(
  "scroll",
  ({ target }) => {
    if (!target.matches?.(".panes .pane")) return;
    for (const pane of target.parentElement.children) pane.scrollTop = target.scrollTop;
  },
  true,
);

function follow(url) {
  const events = new EventSource(url);
  let drawn = Promise.resolve();
  events.onmessage = ({ data }) => {
    if (JSON.parse(data).ended) events.close();
    drawn = drawn.finally(async () => swap(await (await send("GET", location.href)).text(), "[data-live]"));
  };
}

const running = document.querySelector("[data-events]");
if (running) follow(running.dataset.events);
if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 1500);
document.querySelector(".tree [aria-current]")?.scrollIntoView({ block: "nearest" });
showLocalTimes();
