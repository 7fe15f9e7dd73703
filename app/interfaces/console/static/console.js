// Keeps a page current. Everything else works without this file.

const POLL_MS = 4000;
const HIDDEN_POLL_MS = 30000;
const TIMEOUT_MS = 15000;
const REPEAT_MS = 3000;

const byId = (id) => document.getElementById(id);
const main = byId("main");
const firstState = main.dataset.state;
let latest = null;

// Edits `old` in place to match `fresh`. Nodes that stay keep their focus, their typed text and their open folds.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-kept")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "checked" || value === old.getAttribute(name)) continue;
    if (old.matches("input:not([type=hidden])") && name === "value") continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (old.nodeName === "TEXTAREA") return;
  const spare = [...old.childNodes];
  const children = [...fresh.childNodes].map((child) => {
    const at = spare.findIndex((one) => one.nodeName === child.nodeName && one.id === child.id);
    if (at < 0) return document.importNode(child, true);
    const [kept] = spare.splice(at, 1);
    morph(kept, child);
    return kept;
  });
  for (const gone of spare) gone.remove();
  children.forEach((child, at) => {
    if (old.childNodes[at] !== child) old.insertBefore(child, old.childNodes[at] ?? null);
  });
}

// What has been typed into the forms, by field, but for the form that is being sent.
function drafts(sent = null) {
  const typed = [...document.querySelectorAll("[data-draft]")].filter((field) => field.value && field.form !== sent);
  return typed.map((field) => [field.id, field.value]);
}

function restore(typed) {
  for (const [id, text] of typed) {
    const field = byId(id);
    if (!field) {
      byId("draft").value = [byId("draft").value, text].filter(Boolean).join("\n");
      byId("drafts").hidden = false;
    } else if (field.value !== text) {
      field.value = text;
      field.closest("details")?.setAttribute("open", "");
    }
  }
}

function show(page) {
  const focused = document.activeElement;
  const typed = drafts();
  for (const region of document.querySelectorAll("[data-live]")) morph(region, page.getElementById(region.id));
  Object.assign(main.dataset, page.getElementById("main").dataset);
  document.title = page.title;
  restore(typed);
  // Moving a node drops its focus.
  if (document.activeElement !== focused) (focused.isConnected ? focused : main).focus({ preventScroll: true });
}

// The banners and the rows, in order. When this changes, something moves.
const layoutOf = (page) => [...page.querySelectorAll("#banners > *, .rows > li")].map((one) => one.id).join();

function update() {
  const { stamp, standing = "" } = latest.getElementById("main").dataset;
  // Other buttons or other rows must not appear under a pointer that is about to click.
  const isHeld = stamp !== main.dataset.stamp || (main.querySelector(".rows:hover") && layoutOf(latest) !== layoutOf(document));
  if (isHeld && byId("changed-to").textContent !== standing) byId("changed-to").textContent = standing;
  byId("changed").hidden = !isHeld;
  if (!isHeld) show(latest);
  // The word that something was done must not stand beside a page on which it has been undone.
  if (latest.getElementById("main").dataset.state !== firstState) byId("outcome")?.remove();
}

async function refresh() {
  const options = { headers: { "readback-update": "1" }, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) };
  const reply = await fetch(main.dataset.source, options);
  const isSignedOut = reply.type === "opaqueredirect";
  byId("signed-out").hidden = !isSignedOut;
  if (isSignedOut) return;
  if (!reply.ok) throw new Error(`the gateway answered ${reply.status}`);
  latest = new DOMParser().parseFromString(await reply.text(), "text/html");
  update();
}

let timer = null;
let isPolling = false;

async function poll() {
  if (isPolling) return;
  isPolling = true;
  clearTimeout(timer);
  byId("offline").hidden = await refresh().then(() => true, () => false);
  isPolling = false;
  timer = setTimeout(poll, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
}

if (main.dataset.source) {
  // Reloading must not repeat a form.
  history.replaceState(null, "", main.dataset.source + location.hash);
  timer = setTimeout(poll, POLL_MS);
  document.addEventListener("visibilitychange", () => document.hidden || poll());
  byId("show-latest").addEventListener("click", () => {
    byId("changed").hidden = true;
    byId("outcome")?.remove();
    show(latest);
    main.focus();
  });
}

// The second click of a double click would be refused, and its refusal would hide that the first one worked.
let submittedAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - submittedAt < REPEAT_MS) return event.preventDefault();
  submittedAt = event.timeStamp;
  // Only for the page that answers the form, which takes them out again.
  sessionStorage.drafts = JSON.stringify({ path: location.pathname, typed: drafts(event.target) });
});

const kept = JSON.parse(sessionStorage.drafts ?? "{}");
delete sessionStorage.drafts;
if (kept.path === location.pathname) restore(kept.typed);

// If the first click has opened another page, the second would press whatever is there now.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("a, button")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea")) return;
  if (!byId("q")) return;
  event.preventDefault();
  byId("q").select();
  byId("q").focus();
});
