// Keyboard shortcuts. They work wherever the focus is, except in a field that takes typing.

/** Nobody means to replace all of a field's text with a space. */
function isTyping({ target, key }) {
  if (!target.matches("input:not([type=range]), select")) return false;
  return !(key === " " && target.selectionStart === 0 && target.selectionEnd === target.value.length);
}

/** `actions` are functions by key: " ", "m", "ArrowLeft", "Ctrl+z" or "Ctrl+Shift+z". Ctrl is also Command. */
export function bindKeys(actions) {
  addEventListener("keydown", (event) => {
    const action = actions[nameOf(event)];
    if (!action || isTyping(event) || event.altKey) return;
    if (event.key.startsWith("Arrow") && event.target.matches("input")) return;
    event.preventDefault();
    if (event.key !== " " || !event.repeat) action();
  });
  // Firefox would still press the button that has the focus.
  addEventListener("keyup", (event) => event.key === " " && !isTyping(event) && event.preventDefault());
}

function nameOf({ key = "", ctrlKey, metaKey, shiftKey }) {
  const plain = key.length === 1 ? key.toLowerCase() : key;
  return ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${plain}` : plain;
}
