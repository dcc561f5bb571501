// What the other scripts share. Text only ever enters the page as text nodes.

export const { prefix, rpc, signIn } = document.documentElement.dataset;

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean));
  return made;
}

export function button(label, onClick, kind = "") {
  const made = element("button", { type: "button", class: `button ${kind}` }, label);
  made.addEventListener("click", onClick);
  return made;
}

/** A link that leads back here, if browsers can sign in to this gateway. */
export function signInLink() {
  if (!signIn) return "";
  const after = location.pathname.slice(prefix.length) + location.search + location.hash;
  return element("a", { href: `${signIn}?after=${encodeURIComponent(after)}` }, "Sign in");
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
