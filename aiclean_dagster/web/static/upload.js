// Sending files, folders and zips as one request, so that they become one batch.
import { complain, reasonIn } from "./common.js";

const card = document.getElementById("upload");
const heading = card.querySelector(".working h2");
const bar = card.querySelector("progress");

/** Each file at or under a dropped entry, as [path, file]. */
async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const found = [];
  // A folder is listed a hundred entries at a time.
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const child of some) found.push(await filesIn(child));
  }
  return found.flat();
}

function formOf(files) {
  const form = new FormData();
  for (const password of document.getElementById("passwords").value.split("\n")) form.append("password", password);
  for (const [path, file] of files.sort(([a], [b]) => a.localeCompare(b, "zh", { numeric: true }))) {
    form.append("files", file, path);
  }
  return form;
}

function showProgress({ loaded, total }) {
  heading.textContent = loaded < total ? card.dataset.sending : card.dataset.reading;
  if (loaded < total) bar.value = loaded / total;
  else bar.removeAttribute("value");
}

function upload(files) {
  if (card.classList.contains("sending")) return;
  if (!files.length) return complain(card.dataset.nothing);
  const bytes = files.reduce((sum, [, file]) => sum + file.size, 0);
  if (bytes > card.dataset.limitMb * 2 ** 20) return complain(card.dataset.tooLarge);
  // Unlike fetch, this reports how much has been sent.
  const request = new XMLHttpRequest();
  request.upload.onprogress = showProgress;
  request.onloadend = () => {
    card.classList.remove("sending");
    if (request.status === 202) location.assign(`/batches/${JSON.parse(request.response).batch_id}`);
    else complain(reasonIn(request.response));
  };
  request.open("POST", card.dataset.url);
  request.send(formOf(files));
  document.getElementById("toast").hidden = true;
  card.classList.add("sending");
  heading.ariaBusy = "true";
  showProgress({ loaded: 0, total: 1 });
}

for (const input of card.querySelectorAll("input[type=file]")) {
  input.addEventListener("change", () => {
    upload([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
    input.value = "";
  });
}

document.addEventListener("dragover", (event) => {
  event.preventDefault();
  card.classList.add("dragging");
});
document.addEventListener("dragleave", () => card.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  card.classList.remove("dragging");
  const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  // A file dragged out of a mail or chat program has no entry.
  const lists = dropped.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesIn(entry) : [[item.getAsFile().name, item.getAsFile()]];
  });
  Promise.all(lists).then(
    (found) => upload(found.flat()),
    (error) => complain(error.message),
  );
});
