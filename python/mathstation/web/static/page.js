"use strict";
// The theme, keys, forms and live updates. Every page can be read without this.

const page = document.documentElement;
const PULSE_MILLISECONDS = 1500;
if (localStorage.theme) page.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const dark = (page.dataset.theme ?? system) === "dark";
  localStorage.theme = page.dataset.theme = dark ? "light" : "dark";
}

function onKey(event) {
  const typing = event.target.closest("input, textarea, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const selector = { "/": "[type=search]", "[": "[rel=prev]", "]": "[rel=next]" }[event.key];
  const target = selector && document.querySelector(selector);
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.click();
}

async function submit(event) {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const output = form.querySelector("output");
  output.textContent = "Working…";
  form.ariaBusy = "true";
  try {
    const body = new FormData(form);
    const reply = await fetch(form.getAttribute("action"), { method: "POST", body });
    const markup = reply.headers.get("content-type").startsWith("text/html");
    output[markup ? "innerHTML" : "textContent"] = await reply.text();
    if (reply.ok) form.reset();
  } catch {
    output.textContent = "The server did not take this. It may have stopped, or a file is too large.";
  }
  form.ariaBusy = null;
}

// Changes only what differs, so that focus, open sections and half-written text all stay.
function update(old, fresh) {
  if (old.isEqualNode(fresh) || old.nodeName === "OUTPUT") return;
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "aria-busy" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  for (const node of [...old.children]) if (node.id && !ids.has(node.id)) node.remove();
  wanted.forEach((node, index) => {
    const twin = node.id && [...old.children].find((each) => each.id === node.id);
    while (twin && old.childNodes[index] !== twin) old.childNodes[index].remove();
    const there = old.childNodes[index];
    if (there && there.id === node.id) update(there, node);
    else if (there?.id || !there) old.insertBefore(node, there ?? null);
    else there.replaceWith(node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

async function follow(button, seen) {
  const began = performance.now();
  if (button.ariaPressed === "true" && !document.hidden && getSelection().isCollapsed) {
    try {
      const pulse = await fetch(`${page.dataset.root}pulse`);
      if (!pulse.ok) throw new Error("refused");
      const now = await pulse.text();
      if (now !== seen) {
        const text = await (await fetch(location.href)).text();
        const fresh = new DOMParser().parseFromString(text, "text/html");
        update(document.querySelector("main"), fresh.querySelector("main"));
        seen = now;
      }
      button.textContent = "Live";
    } catch {
      button.textContent = "Offline";
    }
  }
  // A slow page is asked for less often, so that watching takes little from the run.
  const wait = Math.max(PULSE_MILLISECONDS, Math.min(20 * (performance.now() - began), 15000));
  setTimeout(follow, wait, button, seen);
}

document.addEventListener("keydown", onKey);
document.addEventListener("submit", submit);
document.addEventListener("change", (event) => event.target.closest("[data-on-change]")?.requestSubmit());
document.addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").addEventListener("click", switchTheme);
  const button = document.getElementById("follow");
  if (!button) return;
  button.addEventListener("click", () => {
    button.ariaPressed = button.ariaPressed !== "true";
    button.textContent = button.ariaPressed === "true" ? "Live" : "Held";
  });
  setTimeout(follow, PULSE_MILLISECONDS, button, null);
});
