// Adds a button for Fanlight's search and Ask to any page. The dialog is fetched when it is first opened.
(() => {
  const script = document.querySelector('script[src*="/-/widget.js"]');
  if (!script) return console.error("Fanlight: load widget.js with a script tag, and not with import.");
  if (customElements.get("fanlight-widget")) return;
  customElements.define("fanlight-widget", class extends HTMLElement {});

  const host = document.createElement("fanlight-widget");
  const root = host.attachShadow({ mode: "open" });
  // A sheet that a script makes needs no permission from the page's content policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { all: initial !important; display: contents !important; }
    :host::before, :host::after { content: none !important; }
    .opener { position: fixed; z-index: 1000; right: 16px; bottom: 16px; min-height: 44px; padding: 0 18px;
      border: 1px solid #fff6; border-radius: 22px; background: #0b6b63; box-shadow: 0 4px 14px #0004; color: #fff;
      font: 600 14px system-ui, sans-serif; cursor: pointer; }
    .opener:focus-visible { outline: 2px solid #0b6b63; outline-offset: 2px; box-shadow: 0 0 0 2px #fff; }
    @media print { .opener { display: none; } }`);
  root.adoptedStyleSheets = [sheet];
  const label = script.dataset.label ?? "Search or ask";
  const opener = Object.assign(document.createElement("button"), { className: "opener", textContent: label });
  opener.ariaHasPopup = "dialog";

  // While the dialog loads, what the reader types is kept for it, and from the page's own shortcuts.
  let typed = null;
  let failures = 0;
  function keepTyping(event) {
    if (event.key === "Escape") typed = null;
    if (typed === null || event.ctrlKey || event.metaKey || !/^(.|Backspace)$/u.test(event.key)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    typed = event.key === "Backspace" ? typed.slice(0, -1) : typed + event.key;
  }

  async function open(event) {
    event.preventDefault();
    if (typed !== null) return;
    typed = "";
    try {
      // A browser may not ask twice for a module that failed. The gateway serves them under any version.
      const address = new URL(`static/STATIC${"-".repeat(failures)}/widget-dialog.js`, script.src);
      const { prepare } = await import(address.href).catch((error) => {
        failures += 1;
        throw error;
      });
      const show = await prepare(root, script);
      opener.textContent = label;
      if (typed !== null) show(typed);
    } catch (error) {
      opener.textContent = "Search is unavailable";
      root.append(opener);
      const { origin } = new URL(script.src);
      console.error(`Fanlight: cannot load from ${origin}. It must be running, and this page's script-src and connect-src must allow it.`, error);
    }
    typed = null;
  }

  function onShortcut(event) {
    const [target] = event.composedPath();
    const typing = target.isContentEditable || target.matches?.("input, textarea, select");
    if ((event.ctrlKey || event.metaKey) && event.key === "k" && !typing && !event.defaultPrevented) open(event);
  }

  opener.addEventListener("click", open);
  addEventListener("click", (event) => event.target.closest?.("[data-fanlight]") && open(event), true);
  addEventListener("keydown", (event) => {
    keepTyping(event);
    // Added anew, it comes after all of the page's listeners, whose use of a key counts first.
    removeEventListener("keydown", onShortcut);
    addEventListener("keydown", onShortcut);
  }, true);

  function place() {
    if (!document.querySelector("[data-fanlight]")) root.append(opener);
    // Outside the body, which some sites replace as the reader goes from page to page.
    document.documentElement.append(host);
  }
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", place);
  else place();
})();
