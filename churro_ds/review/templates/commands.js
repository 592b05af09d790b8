// What can be done just now. Each command is a key and, if it has a label, a button.

import { compareCommands } from "./compare.js";
import { $ } from "./dom.js";
import { unsaved } from "./drafts.js";
import { decide, redo, undo } from "./history.js";
import { addAfterPicked, editPicked } from "./lines.js";
import { movePicked, pickNext } from "./picking.js";
import { questionCommands, stepQuestion } from "./questions.js";
import { within } from "./route.js";
import { viewer, zoomToPicked } from "./scan.js";
import { go, performCommand, performOnPage, state } from "./state.js";
import { openTags } from "./tags.js";

const onPage = (action) => () => performOnPage(action);
const visit = (place) => go(within(state.route, place));

async function judge(verb, verdict) {
  if (unsaved().some((draft) => draft.page === state.page.id)) throw new Error("A line of this page is not saved yet. Save or discard it first.");
  await decide(verb, { action: "judge", verdict });
  if (state.route.view === "queue") await visit({ page: state.list.next_waiting });
}

function verdictCommands({ reason, is_keepable: isKeepable, verdict, stage }) {
  // Dropping a page drops its copies too, which is not what a duplicate's curator means.
  if (reason && !isKeepable) return [];
  const isOut = verdict === "drop" || (reason && !verdict);
  return [
    (!reason || stage === "audited") && { key: "a", label: "Looks right", run: onPage(() => judge("Approved", "approve")), tone: "good" },
    { key: "r", label: "Drop the page", run: onPage(() => judge("Dropped", "drop")), tone: "bad", isDisabled: verdict === "drop" },
    isOut && { key: "k", label: "Keep it", run: onPage(() => judge("Kept", "keep")) },
  ];
}

function pageCommands(page) {
  const editing = [
    { key: "e", label: "Edit", run: onPage(editPicked) },
    { key: "enter", run: onPage(editPicked) },
    { key: "i", label: "Add a line", run: onPage(addAfterPicked) },
    { key: "l", label: "Tags", run: onPage(openTags), title: "Language, script and type" },
    { key: "shift+arrowup", run: onPage(() => movePicked(-1)), mayRepeat: true },
    { key: "shift+arrowdown", run: onPage(() => movePicked(1)), mayRepeat: true },
  ];
  return [
    page.is_editable && verdictCommands(page),
    page.copies.length > 0 && { key: "c", label: "Compare copies", run: onPage(() => visit({ page: page.id, copy: page.copies[0].id })), tone: page.reason && "good" },
    page.is_editable && editing,
    page.rows.length > 0 && { key: "o", label: state.byRegion ? "Lines" : "Regions", run: onPage(() => (state.byRegion = !state.byRegion)) },
    questionCommands().map((command) => ({ ...command, label: "" })),
    { key: "[", run: () => stepQuestion(-1) },
    { key: "]", run: () => stepQuestion(1) },
    { key: "arrowup", run: onPage(() => pickNext(-1)), mayRepeat: true },
    { key: "arrowdown", run: onPage(() => pickNext(1)), mayRepeat: true },
    ["+", "="].map((key) => ({ key, run: () => viewer.zoom(1.5), mayRepeat: true })),
    { key: "-", run: () => viewer.zoom(1 / 1.5), mayRepeat: true },
    { key: "0", run: () => viewer.fit() },
    { key: "z", run: zoomToPicked },
    state.route.view === "browse" && { key: "esc", run: onPage(() => visit({ offset: state.list.offset })) },
  ];
}

function turningCommands() {
  const turn = (key, label, title, name) => ({ key, label, title, isDisabled: !state.list[name], mayRepeat: true, isBare: true, run: onPage(() => visit({ page: state.list[name] })) });
  return [turn("arrowleft", "←", "Previous page", "previous"), turn("arrowright", "→", "Next page", "next")];
}

export function commands() {
  const { page, copy, overview } = state;
  return [
    page && [turningCommands(), copy ? compareCommands() : pageCommands(page)],
    overview.file && ["u", "ctrl+z"].map((key) => ({ key, run: () => performCommand(undo) })),
    overview.file && ["shift+u", "ctrl+shift+z", "ctrl+y"].map((key) => ({ key, run: () => performCommand(redo) })),
    { key: "/", run: () => $("q").select() },
    { key: "?", run: () => $("keys").showModal() },
  ].flat(Infinity).filter(Boolean);
}
