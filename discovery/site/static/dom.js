// What the other scripts share. Text only ever enters the page as text nodes.

export const { prefix, rpc } = document.documentElement.dataset;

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

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Call a capability. Resolves to `{result}` or `{failure}`, and rejects only when aborted. */
export async function call(method, params, { signal } = {}) {
  try {
    const response = await fetch(rpc, {
      method: "POST",
      headers: { "Content-Type": "application/json", Accept: "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      signal,
    });
    const reply = await response.json();
    return "result" in reply ? reply : { failure: reply.error.data ?? reply.error };
  } catch (error) {
    if (signal?.aborted) throw error;
    return { failure: { message: "The gateway did not answer. Check your connection." } };
  }
}
