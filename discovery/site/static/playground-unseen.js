// Characters that hide or reorder text are spelled out as in JSON, so that no text can mislead.

// Line breaks, tabs, the usual spaces and an emoji's selector show as what they are.
const SEEN = /[\n\t \xa0\u3000]|(?<=\p{Extended_Pictographic})\ufe0f/u;
const UNSEEN = new RegExp(`(?!${SEEN.source})[\\p{C}\\p{Z}\\p{Default_Ignorable_Code_Point}]`, "gu");

const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

export function visible(text) {
  return text.replace(UNSEEN, (found) => found.split("").map(escaped).join(""));
}

function spellOut(node) {
  if (node instanceof Text) node.data = visible(node.data);
  else if (!(node instanceof HTMLTextAreaElement)) node.childNodes.forEach(spellOut);
}

/** Covers all text that is or will be under `root`, before it is painted. What is typed stays. */
export function keepVisible(root) {
  const onChanges = (changes) => changes.forEach(({ addedNodes }) => addedNodes.forEach(spellOut));
  new MutationObserver(onChanges).observe(root, { childList: true, subtree: true });
  spellOut(root);
}
