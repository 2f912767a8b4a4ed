// The bar of corrections, and their keys. Only those that fit the finding are on show; More has the rest.
"use strict";

const DOUBLE_TAP_MS = 400;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ROW_STATES = { 1: "present", f: "present", 3: "missing", 4: "unseen", x: "no_such_asset", r: "no_such_asset" }, ROW_KEYS = "counba";
const TICKED_ACTIONS = { c: ["Confirm", "confirm", "confirmed"], o: ["Order", "order", "ordered"], x: ["Reject", "reject", "rejected"] };
const reviewing = { isMovingOn: false, lastClick: {} };

const isDisputable = (asset) => [...FAULTS, "replaced"].includes(asset.status);
const isRowShown = () => Boolean(sheet.asset) && !sheet.asset.asset_id;
const onAsset = (task) => () => task(getShownAsset());
const createFinalAction = (label, action, outcome) => ({ label, movesOn: true, task: onAsset(() => correct(action, "", outcome, { movesOn: true })) });
const VERDICTS = ["present", "hidden", "missing", "unseen", "leaning", "damaged"];
const ACTIONS = {
  c: createFinalAction("It is right", "confirm", "confirmed"),
  f: { label: "It is false", movesOn: true, task: onAsset(withdrawFault) },
  o: { label: "Order it", movesOn: true, task: onAsset(orderShownAsset) },
  x: createFinalAction("Not an asset", "reject", "rejected"),
  u: { label: "Undo", task: undo },
  n: { label: "Note", task: onAsset(editNote) },
  y: { label: "Type", task: onAsset(changeType) },
  t: { label: "Kind", task: onAsset(changeKind) },
  s: { label: "Sign", task: onAsset(changeSign) },
  m: { label: "Merge", task: onAsset(merge) },
  g: { label: "Accept", task: onAsset(accept) },
  r: createFinalAction("Retire", "retire", "retired"),
  b: { label: "Restore", task: onAsset(() => correct("restore", "", "restored")) },
  a: { label: "Add an asset", task: add },
  ...Object.fromEntries(VERDICTS.map((verdict, index) => [index + 1, {
    label: verdict, task: onAsset(() => correct("verdict", verdict, `is ${verdict} in ${sheet.seen[sheet.chosen]?.drive}`)),
  }])),
};

// Returns the action of `key` as it applies now: to the ticked assets if there are any, or to a register row.
function resolveAction(key) {
  const action = { key, ...ACTIONS[key] }, refuse = (text) => ({ ...action, movesOn: false, isDisabled: true, task: () => { throw new Error(text); } });
  if (viewer.marks && key === "a") return { ...action, label: "Place it…" };
  if (queue.ticked.size && key in TICKED_ACTIONS) {
    const [verb, name, outcome] = TICKED_ACTIONS[key];
    return { key, label: `${verb} ${figure(queue.ticked.size)} ticked`, movesOn: true, task: () => correctTicked(name, outcome) };
  }
  if (queue.ticked.size && "fr".includes(key)) return refuse("That is done to one asset at a time. Clear the ticks first.");
  if (!isRowShown() || ROW_KEYS.includes(key)) return action;
  if (!ROW_STATES[key]) return refuse(`${nameOf(sheet.asset)} has no asset. Say that it is present, missing or no such asset, or add its asset.`);
  return { key, label: key === "x" ? "No such asset" : action.label, task: onAsset((row) => recordRowState(row, ROW_STATES[key])) };
}

// Returns the keys of the actions that fit what is on show.
function listFittingKeys() {
  const { asset } = sheet;
  if (viewer.marks) return ["a"];
  if (queue.ticked.size) return ["c", "x", "o"];
  if (!asset) return view.look ? ["a"] : [];
  if (asset.asset_id && (asset.unlisted || asset.status === "retired")) return ["b"];
  const needsOrder = ["open", "reopened"].includes(openDefect(asset)?.state);
  return isDisputable(asset) ? ["c", "f", needsOrder && "o", "x"] : ["c", "x", needsOrder && "o"];
}

// What is pressed before the next asset shows was meant for the last one, and is dropped.
function runAction({ task, movesOn }) {
  if (reviewing.isMovingOn && task !== undo) return;
  reviewing.isMovingOn ||= Boolean(movesOn);
  inTurn(task).then(() => { if (movesOn) reviewing.isMovingOn = false; });
}

// A double click is one click. A double tap does not always say that it is one.
function handleActionClick(action, { detail, timeStamp, clientX, clientY }) {
  const last = reviewing.lastClick, isRepeat = timeStamp - last.timeMs < DOUBLE_TAP_MS && Math.hypot(clientX - last.clientX, clientY - last.clientY) < 30;
  reviewing.lastClick = { timeMs: timeStamp, clientX, clientY };
  if (detail < 2 && !(detail && isRepeat)) runAction(action);
}

host.onKey = (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (viewer.marks && key in ARROWS) nudge(ARROWS[key], event);
  else if (event.ctrlKey || event.metaKey || event.altKey || !document.querySelector(".desk article").offsetParent) return false;
  else if (key === "Escape") inTurn(cancelAdding);
  else if (key === "," || key === ".") inTurn(() => stepFrames(key === "," ? -1 : 1));
  else if (key === " " && sheet.asset && queue.assets.includes(sheet.asset) && !event.target.matches("button, input, summary")) tick(sheet.asset, event.shiftKey);
  else if (!Object.hasOwn(ACTIONS, key)) return false;
  else if (!event.repeat) runAction(resolveAction(key));
  return true;
};

function ActionButton({ actionKey, ...attributes }) {
  const action = resolveAction(actionKey);
  return html`<button disabled=${action.isDisabled} aria-keyshortcuts=${actionKey} onClick=${(event) => handleActionClick(action, event)} ...${attributes}>
    <kbd aria-hidden="true">${actionKey.toUpperCase()}</kbd>${action.label}</button>`;
}

// Each slot has a fixed position, so that no button moves from asset to asset.
host.Actions = () => {
  const [isOpen, setOpen] = useState(false), keys = listFittingKeys(), step = getLastStep();
  const renderButtons = (allKeys) => [...allKeys].filter((key) => !keys.includes(key)).map((key) => html`<${ActionButton} actionKey=${key} />`);
  return html`<div id="actions" role="group" aria-label="Corrections">
    <p id="message" role="status" class=${message.failed ? "failed" : ""}>${message.screen === "assets" && message.text}</p>
    ${keys.map((key, index) => key && html`<${ActionButton} actionKey=${key} class="slot-${index} ${index ? "" : "primary"}" />`)}
    ${viewer.marks && html`<button class="slot-1" onClick=${() => inTurn(cancelAdding)}>Cancel</button>`}
    <${ActionButton} actionKey="u" class="undo" title=${step ? `Undo: ${step.description}` : "Nothing to undo"} />
    <button class="more" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>More</button>
    ${isOpen && html`<div class="menu" onClick=${(event) => event.target.closest("button") && setOpen(false)}>
      <p><small>${isRowShown() ? "It is" : "In this pass it is"}</small>${renderButtons("123456")}</p>
      <p><small>Change</small>${renderButtons("nytsmg")}</p>
      <p><small>Other</small>${renderButtons("orba")}</p></div>`}
  </div>`;
};

// For a narrow screen, whose list has no bar beside it.
host.Bulk = () => queue.ticked.size > 0 && [..."co"].map((key) => html`<button class="bulk" onClick=${(event) => handleActionClick(resolveAction(key), event)}
  aria-label="${TICKED_ACTIONS[key][0]} the ticked">${TICKED_ACTIONS[key][0]}</button>`);

host.hasMessageLine = () => view.screen === "clutter" || (view.screen === "assets" && Boolean(view.asset || view.look || innerWidth > 900));
