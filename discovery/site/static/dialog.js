// Opening and closing the search dialog.

/** Calls `onClose` with the link that the reader follows, or with nothing if they only dismiss it. */
export function addClosing(dialog, onClose = () => {}) {
  const close = (link) => {
    onClose(link);
    dialog.close();
  };
  dialog.addEventListener("cancel", () => close());
  // In a search field, the first Escape would only clear the text.
  dialog.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    close();
  });
  // A selection that is dragged out of the dialog ends in a click on it too.
  let pressed;
  dialog.addEventListener("pointerdown", (event) => (pressed = event.target));
  dialog.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if ((event.target === dialog && pressed === dialog) || event.target.closest("button.close")) close();
    else if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) close(link);
  });
}

/** On the search page there is no `dialog`, and the box only takes the focus. */
export function addOpening(opener, dialog, search) {
  const open = (event) => {
    event.preventDefault();
    dialog?.showModal();
    search.focus();
  };
  opener.addEventListener("click", (event) => event.ctrlKey || event.metaKey || open(event));
  addEventListener("keydown", (event) => {
    const typing = event.target.closest?.("input, textarea, select");
    const chord = event.ctrlKey || event.metaKey;
    if (chord ? event.key === "k" : event.key === "/" && !typing) open(event);
  });
}

/** A search that the reader left by a link is kept with this page's entry in the history. */
export function keepInHistory(dialog, search) {
  addClosing(dialog, (link) => {
    const saved = link && link.href !== location.href ? search.save(link) : null;
    if (saved || history.state?.search) history.replaceState({ ...history.state, search: saved }, "");
  });
  const restore = () => {
    if (!history.state?.search) return dialog.close();
    dialog.showModal();
    search.restore(history.state.search);
  };
  // After this event the browser goes to the address's fragment, which takes the focus from any dialog.
  addEventListener("popstate", () => setTimeout(restore));
  addEventListener("pageshow", (event) => event.persisted && restore());
  restore();
}
