// The visitor's key. It lives only in this module's memory, and leaves only in a header.

import { element, signInLink } from "./dom.js";

let current = {};

export function keyHeaders() {
  return current;
}

/** A document as the key's holder sees it. Its error can be shown, and may have a `remedy` link. */
export async function fetchText(url, headers) {
  // With a key, the browser's cache would give the copy that it fetched without one.
  const cache = headers.Authorization ? "no-store" : "no-cache";
  const offline = () => Promise.reject(new Error("The gateway did not answer."));
  const response = await fetch(url, { headers, cache }).catch(offline);
  if (response.ok) return response.text().catch(offline);
  if (response.status === 401 && !headers.Authorization) {
    throw Object.assign(new Error("You are not signed in."), { remedy: signInLink() });
  }
  const causes = {
    401: "That key is not valid.",
    404: "The gateway no longer offers it.",
    429: `Too many requests. Try again in ${response.headers.get("Retry-After") ?? 60} s.`,
  };
  throw new Error(causes[response.status] ?? `The reply had HTTP status ${response.status}.`);
}

export async function fetchHtml(url, headers = current) {
  const template = element("template");
  template.innerHTML = await fetchText(url, headers);
  return template.content;
}

/** The playground for a key, which may be empty, and the headers that send it. */
async function pageFor(key) {
  if (/[^ -~]/.test(key)) throw new Error("That key is not valid: a key is plain ASCII.");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const page = await fetchHtml(location.pathname, headers);
  const connecting = page.querySelector(".connecting");
  if (!connecting) throw new Error("The reply is not one of the gateway's.");
  // An operator's own authenticator may take a key that it does not know for no key at all.
  const isKnown = "authenticated" in connecting.dataset;
  if (key && !isKnown) throw new Error("That key is not valid.");
  return { page, headers, isKnown };
}

/** A link cannot carry the key, so its document is fetched, and then shown in a new tab. */
async function openWithKey(link) {
  const tab = open();
  link.parentNode.querySelector(".fault")?.remove();
  try {
    if (!tab) throw new Error("The browser blocked its tab.");
    const text = await fetchText(link.href, current);
    tab.location = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  } catch (error) {
    tab?.close();
    link.after(element("span", { class: "fault", role: "alert" }, ` Not opened. ${error.message}`));
  }
}

/** `onChange` gets the page as it is for the new key. */
export function addKeyForm(form, onChange) {
  const status = form.querySelector("[role=status]");
  let latest;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const key = form.querySelector("input").value.trim();
    const attempt = (latest = pageFor(key).catch((error) => ({ error })));
    const { page, headers, isKnown, error } = await attempt;
    if (attempt !== latest) return;
    status.classList.toggle("fault", Boolean(error));
    if (error) {
      const kept = current.Authorization ? "Your earlier key is still in use." : "Nothing has changed.";
      status.replaceChildren(`${error.message} ${kept} `, error.remedy ?? "");
      return;
    }
    current = headers;
    onChange(page);
    const keyless = isKnown ? "Using this browser's sign-in." : "Using no key.";
    status.textContent = key
      ? "Using your key, for the calls below and the settings and links above."
      : keyless;
  });
  // Back would give the page as it was left, with the key and all that it opened.
  addEventListener("pageshow", ({ persisted }) => persisted && latest && location.reload());

  for (const type of ["click", "auxclick"]) {
    document.addEventListener(type, (event) => {
      const link = event.target.closest("a[data-document]");
      if (!link || !current.Authorization || event.button > 1) return;
      event.preventDefault();
      openWithKey(link);
    });
  }
}
