// The dialog that sets a page's language, script and type.

import { $, element, fill } from "./dom.js";
import { decide } from "./history.js";
import { announce, performOnPage, state } from "./state.js";

const form = $("tags").querySelector("form");
const fault = form.querySelector(".fault");

export function openTags() {
  for (const list of ["languages", "scripts"]) {
    fill($(list), Object.entries(state.overview[list]).map(([value, name]) => element("option", { value }, name)));
  }
  for (const [name, value] of Object.entries(state.page.tags)) form.elements[name].value = value;
  fill(fault);
  $("tags").showModal();
  form.elements.language.select();
  announce("focus");
}

async function save() {
  const { tags, flags } = state.page;
  // Saving a doubted tag as it stands confirms it.
  const isWanted = ([name, value]) => value !== tags[name] || flags.some((flag) => flag.startsWith(`${name}-`));
  try {
    await decide("Set the tags of", { action: "tag", tags: Object.fromEntries([...new FormData(form)].filter(isWanted)) });
    $("tags").close();
  } catch (error) {
    fill(fault, error.message);
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  performOnPage(save);
};
form.elements.cancel.onclick = () => $("tags").close();
