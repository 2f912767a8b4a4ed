// The steps that this tab can undo.
"use strict";

// They are in `sessionStorage` only while the page is unloaded: a reload keeps them, and a duplicated tab gets none.
const UNDO_STORAGE_KEY = "undo", undoSteps = JSON.parse(sessionStorage.getItem(UNDO_STORAGE_KEY) ?? "[]");
addEventListener("pageshow", () => sessionStorage.removeItem(UNDO_STORAGE_KEY));
addEventListener("pagehide", () => sessionStorage.setItem(UNDO_STORAGE_KEY, JSON.stringify(undoSteps)));

// `description` says what the step did, as in "A00012 confirmed".
function recordStep({ undo: token }, description) {
  if (token) undoSteps.push({ token, description, survey: board.survey });
}

const getLastStep = () => (undoSteps.at(-1)?.survey === board.survey ? undoSteps.at(-1) : null);

// A step that is refused stays the last one.
async function undo() {
  const step = getLastStep();
  if (!step) throw new Error("This tab has nothing left to undo. Correct the asset again, or restore it.");
  if (!await confirmStopAdding()) return;
  const { first, count, gone } = await change("undo", { token: step.token }).catch((error) => {
    throw new Error(`Not undone: ${step.description}. ${error.message}`);
  });
  undoSteps.pop();
  queue.assets = queue.assets.filter((asset) => !gone.includes(asset.key));
  if (count === 1 && view.screen === "assets") go({ asset: gone.includes(first) ? null : first, look: null }, { small: true });
  sheet.isQueueEnd = false;
  await openSheet(true);
  say(`Undone: ${step.description}.`);
}
