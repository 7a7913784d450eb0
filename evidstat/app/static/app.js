// Small comforts. The forms work without them, and nothing here computes a figure.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const PLACE = `place of ${location.pathname}`;
let usesKeyboard = false;
let hasUnsaved = false;
addEventListener("keydown", () => (usesKeyboard = true), true);
addEventListener("pointerdown", () => (usesKeyboard = false), true);

// A form is sent once. If it comes back as the same page, the place in it is kept.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  form.ariaBusy = "true";
  hasUnsaved &&= form.id !== "discard" && !form.querySelector(".actions");
  const open = all("details[open]").map((fold) => fold.id);
  const focus = document.activeElement.id;
  sessionStorage.setItem(PLACE, JSON.stringify({ title: document.title, top: scrollY, open, focus }));
});
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

function returnToPlace() {
  const place = JSON.parse(sessionStorage.getItem(PLACE));
  sessionStorage.removeItem(PLACE);
  if (place?.title !== document.title || location.search.includes("changed")) return false;
  all("details").forEach((fold) => (fold.open ||= place.open.includes(fold.id)));
  document.getElementById(place.focus)?.focus({ preventScroll: true });
  scrollTo(0, place.top);
  return true;
}

function showProblem(keepsPlace) {
  const link = document.querySelector("[data-to-field]");
  if (link && !document.getElementById(link.hash.slice(1))) link.remove();
  all(".scroll").forEach((box) => (box.scrollLeft = (box.querySelector(".fault")?.offsetLeft ?? 0) - 200));
  document.getElementById("problem")?.focus({ preventScroll: keepsPlace });
}

// A new file, sheet or role is read at once. Arrow keys pass through choices, so those wait for the button.
addEventListener("change", ({ target }) => {
  if (target.type === "file" && target.files[0]?.size > Number(document.body.dataset.mostBytes)) {
    target.value = "";
    return alert("This file is over 4 GB, which is more than evidstat reads.");
  }
  if ("rereads" in target.dataset && (target.type === "file" || !usesKeyboard)) {
    target.form.requestSubmit(target.form.querySelector("[value=update]"));
  }
});
addEventListener("input", ({ target }) => {
  hasUnsaved ||= Boolean(target.form?.querySelector(".actions")) && target.type !== "radio";
  all("[data-if-changed]").forEach((button) => (button.textContent = button.dataset.ifChanged));
});
addEventListener("beforeunload", (event) => hasUnsaved && event.preventDefault());

// A file that misses its place must not replace the page.
const zoneOf = (event) => event.target.closest?.(".drop") ?? document.querySelector(".drop.large");
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  all(".drop").forEach((zone) => zone.classList.toggle("over", zone === zoneOf(event)));
});
addEventListener("dragleave", () => all(".over").forEach((zone) => zone.classList.remove("over")));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  all(".over").forEach((zone) => zone.classList.remove("over"));
  const input = zoneOf(event)?.querySelector("[type=file]");
  if (!input) return;
  if (event.dataTransfer.files.length > 1) return alert("Drop one file at a time.");
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

function addRow(body) {
  const row = body.appendChild(body.lastElementChild.cloneNode(true));
  for (const input of all("input", row)) {
    input.value = "";
    input.ariaInvalid = null;
    input.ariaLabel = input.ariaLabel.replace(/\d+$/, body.rows.length);
  }
  return row;
}

const placeOf = (input) => [input.closest("tr").sectionRowIndex, input.closest("td").cellIndex];
const cellAt = (body, row, column) => (body.rows[row] ?? addRow(body)).cells[column].firstElementChild;

function goDown(event, body) {
  event.preventDefault();
  const [row, column] = placeOf(event.target);
  cellAt(body, row + 1, column).focus();
}

// A block of cells fills the grid, under the headings that it will be read by. One with headings of its own
// goes to the box for pasting, where it is read by those.
function pasteBlock(event, body) {
  const text = event.clipboardData.getData("text");
  const lines = text.replace(/[\r\n]+$/, "").split(/\r?\n/).map((line) => line.split("\t"));
  if (lines.flat().length < 2) return;
  event.preventDefault();
  const [row, column] = placeOf(event.target);
  const headings = all("th", body.parentElement).map((cell) => cell.textContent.toLowerCase());
  const exhibit = body.closest(".exhibit");
  if (exhibit && lines[0].some((cell) => headings.includes(cell.trim().toLowerCase()))) {
    exhibit.querySelector("[value=paste]").checked = true;
    exhibit.querySelector("textarea").value = text;
  } else if (lines.some((cells) => column + cells.length > headings.length)) {
    return alert("That has more columns than fit here. Copy only those of the grid, or copy the headings too.");
  } else {
    lines.forEach((cells, down) => cells.forEach((cell, across) => (cellAt(body, row + down, column + across).value = cell)));
  }
  hasUnsaved = true;
}

for (const button of all("[data-add-row]")) {
  const body = button.previousElementSibling.querySelector("tbody");
  button.addEventListener("click", () => addRow(body).querySelector("input").focus());
  body.addEventListener("keydown", (event) => event.key === "Enter" && goDown(event, body));
  body.addEventListener("paste", (event) => pasteBlock(event, body));
}

function followProgress(panel) {
  const [step, share, bar] = all("#step, #share, progress", panel);
  const poll = async () => {
    try {
      const run = await (await fetch(panel.dataset.progress)).json();
      if (run.finished) return location.replace(location.pathname);
      if (step.textContent !== run.step) step.textContent = run.step;
      share.textContent = [run.total && `${run.done} of ${run.total}`, run.seconds && `${run.seconds} s so far`].filter(Boolean).join(" · ");
      if (run.total) Object.assign(bar, { max: run.total, value: run.done });
      else bar.removeAttribute("value");
      setTimeout(poll, run.seconds > 2 ? 250 : 50);
    } catch {
      step.textContent = "evidstat is not answering. If it was closed, start it again: what you entered is kept.";
      setTimeout(poll, 2000);
    }
  };
  poll();
}

function showReport(frame) {
  const fit = () => {
    const body = frame.contentDocument.body;
    if (body) new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 4}px`)).observe(body);
  };
  frame.addEventListener("load", fit);
  if (frame.contentDocument.URL !== "about:blank") fit();
  const print = (event) => {
    event.preventDefault();
    frame.contentWindow.print();
  };
  document.querySelector("[data-print]").addEventListener("click", print);
  addEventListener("keydown", (event) => (event.ctrlKey || event.metaKey) && event.key === "p" && print(event));
}

showProblem(returnToPlace());
// The questions on the court's propositions quote them as they are typed, and skip a third that is empty.
for (const input of all("[data-shows]").length ? all("#first, #second, #third") : []) {
  const follow = () => {
    all(`[data-shows=${input.id}]`).forEach((quote) => (quote.textContent = input.value || quote.dataset.else));
    all(`[data-needs=${input.id}]`).forEach((part) => (part.hidden = input.id === "third" && !input.value));
  };
  input.addEventListener("input", follow);
  follow();
}

all("[data-progress]").forEach(followProgress);
all(".paper").forEach(showReport);
