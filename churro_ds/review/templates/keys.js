// From a key press to a command.

import { commands } from "./commands.js";
import { state } from "./state.js";

function nameOf(event) {
  // A curator of Greek or Arabic may have that keyboard layout on, so such a letter goes by its place.
  const typed = /^[^ -~]$/.test(event.key) ? event.code.replace("Key", "") : event.key;
  const name = typed.toLowerCase().replace("escape", "esc");
  const isShifted = event.shiftKey && /^[a-z]/.test(name);
  return `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${isShifted ? "shift+" : ""}${name}`;
}

export function onKey(event) {
  if (!state.list || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  // A control of a dialog that has closed keeps the focus until the next frame.
  const target = event.target.closest("dialog") ? document.body : event.target;
  if (target.matches("input, select, textarea")) {
    if (target.matches("input, select") && event.key === "Escape") target.blur();
    return;
  }
  if (event.key === "Enter" && target.matches("a, button, summary")) {
    if (event.repeat) event.preventDefault();
    return;
  }
  const command = commands().find(({ key }) => key === nameOf(event));
  if (!command) return;
  event.preventDefault();
  // A key held down may browse, but it may not give a verdict.
  if (!command.isDisabled && (command.mayRepeat || !event.repeat)) command.run();
}
