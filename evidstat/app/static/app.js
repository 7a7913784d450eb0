// Small comforts. The forms work without them, and nothing here computes a figure.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const PLACE = `place of ${location.pathname}`;
let usesKeyboard = false;
addEventListener("keydown", () => (usesKeyboard = true), true);
addEventListener("pointerdown", () => (usesKeyboard = false), true);

// A form is sent once. If it comes back as the same page, the place in it is kept.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  form.ariaBusy = "true";
  const open = all("details[open]").map((fold) => fold.id);
  const focus = document.activeElement.id;
  sessionStorage.setItem(PLACE, JSON.stringify({ title: document.title, top: scrollY, open, focus }));
});
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

function returnToPlace() {
  const place = JSON.parse(sessionStorage.getItem(PLACE));
  sessionStorage.removeItem(PLACE);
  if (place?.title !== document.title || location.search) return;
  all("details").forEach((fold) => (fold.open ||= place.open.includes(fold.id)));
  document.getElementById(place.focus)?.focus({ preventScroll: true });
  scrollTo(0, place.top);
}

function showProblem() {
  const link = document.querySelector("[data-to-field]");
  if (link && !document.getElementById(link.hash.slice(1))) link.remove();
  document.getElementById("problem")?.focus();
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
addEventListener("input", () => all("[data-if-changed]").forEach((button) => (button.textContent = button.dataset.ifChanged)));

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

for (const button of all("[data-add-row]")) {
  const body = button.previousElementSibling.querySelector("tbody");
  button.addEventListener("click", () => addRow(body).querySelector("input").focus());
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
      setTimeout(poll, 250);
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

returnToPlace();
showProblem();
all("[data-progress]").forEach(followProgress);
all(".paper").forEach(showReport);
