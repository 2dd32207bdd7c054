// The review form: each change is previewed at once, and approval sends the same changes.
import { send, swap, working } from "./common.js";

const form = document.getElementById("review");
const approve = document.getElementById("approve");
const part = (id) => document.getElementById(id);
let bind = {};
let chosen = null;
let start = new URLSearchParams(location.search).get("start");
let latest = new AbortController();

/** Only what the person has touched. */
function changes() {
  const changed = { bind, option: chosen?.value };
  for (const input of form.querySelectorAll(".field input")) {
    if (input.value !== input.defaultValue) changed[input.name] = input.value;
  }
  for (const select of form.querySelectorAll(".field select[name]")) {
    if (select.value && !select.selectedOptions[0].defaultSelected) changed[select.name] = select.value;
  }
  return changed;
}

/** Draw the new preview, and leave the person's place in the old one as it was. */
function redraw(html) {
  const kept = [".before", ".after", "#bindings .fields"].map((selector) => {
    const { scrollLeft = 0, scrollTop = 0 } = document.querySelector(selector) ?? {};
    return [selector, scrollLeft, selector.startsWith("#") ? scrollTop : 0];
  });
  const side = document.querySelector("[name=side]:checked")?.value;
  swap(html, "#verdict, #bindings, #preview");
  for (const radio of document.getElementsByName("side")) radio.checked ||= radio.value === side;
  for (const [selector, left, top] of kept) document.querySelector(selector)?.scrollTo(left, top);
  approve.disabled = !part("verdict").dataset.ready;
}

async function preview() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  approve.disabled = true;
  part("preview").classList.add("stale");
  try {
    const url = `/review/${form.dataset.job}/preview${start ? `?start=${start}` : ""}`;
    redraw(await (await send("POST", url, changes(), signal)).text());
  } catch (error) {
    if (!signal.aborted) Object.assign(part("verdict"), { className: "verdict fail", textContent: error.message });
  }
}

async function apply() {
  const query = new URLSearchParams({ jobId: form.dataset.job });
  for (const id of new FormData(form).getAll("also")) query.append("also", id);
  const [{ job_id, status }] = (await (await send("POST", `/aiClean/apply?${query}`, changes())).json()).jobs;
  if (status === "NEED_REVIEW") location.assign(`/review/${job_id}`);
  else location.assign((status === "SUCCESS" && form.dataset.next) || `/jobs/${job_id}`);
}

form.addEventListener("change", ({ target }) => {
  if (target.name === "also") return;
  if ("resetsBindings" in target.dataset) bind = {};
  if (target.dataset.column) bind[target.dataset.column] = target.value;
  preview();
});

// Choosing the chosen answer again takes it back.
for (const option of form.querySelectorAll("[name=option]")) {
  option.addEventListener("click", () => {
    chosen = option === chosen ? null : option;
    if (chosen) return;
    option.checked = false;
    preview();
  });
}

part("tick-all")?.addEventListener("click", () => {
  const boxes = [...form.querySelectorAll("[name=also]")];
  const tick = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = tick;
});

approve.addEventListener("click", () => approve.ariaBusy || working(approve, apply));

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  // Text that is still being typed has not been previewed: leaving its box does that first.
  document.activeElement.blur();
  approve.click();
});

// Paging through the sheet must not lose the changes, so it goes through the preview.
for (const kind of ["click", "submit"]) {
  document.addEventListener(kind, (event) => {
    const control = event.target.closest(kind === "click" ? "#sheet .pager a[href]" : "#sheet .pager form");
    if (!control) return;
    event.preventDefault();
    start = (control.href ? new URL(control.href).searchParams : new FormData(control)).get("start");
    preview();
  });
}

approve.disabled = !part("verdict").dataset.ready;
