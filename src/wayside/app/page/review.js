// The corrections. `actions.js` has their buttons and keys.
"use strict";

const MAX_MERGE_CANDIDATE_COUNT = 8, MAX_MERGE_DISTANCE_M = 30;

function getShownAsset() {
  if (viewer.marks) throw new Error("Save the new asset, or cancel it.");
  if (!sheet.asset || sheet.key !== wantedKey()) throw new Error("Choose an asset first.");
  return sheet.asset;
}

async function finishStep(answer, description, movesOn = false) {
  recordStep(answer, description);
  await (movesOn && sheet.key === wantedKey() ? moveOn(1) : openSheet(true));
  say(`${description}.`);
}

// It is for the asset on show, which stays there while a dialog is open, whatever happens to the address.
async function correct(action, value, outcome, { movesOn = false, pass = sheet.seen[sheet.chosen] } = {}) {
  if (value === null) return;
  const { asset } = sheet, name = nameOf(asset);
  const answer = await change("corrections", { asset_id: asset.key, action, value, run: pass?.run, shown_as: asset.status }).catch(async (error) => {
    await openSheet(true);
    throw error;
  });
  await finishStep(answer, `${name} ${outcome}`, movesOn);
}

// Sets the pass that shows the fault to present, whichever pass is on show.
async function withdrawFault(asset) {
  if (!isDisputable(asset)) throw new Error(`${nameOf(asset)} has no fault to call false. If it is no asset, press X.`);
  const pass = sheet.seen[findDecisivePass(asset, sheet.seen)];
  await correct("verdict", "present", `is not ${asset.status}`, { movesOn: true, pass });
}

async function orderShownAsset(asset) {
  if (isReportedDone(asset) && asset.job === "ordered") throw new Error(`${nameOf(asset)} is ordered already, and reported done. The next drive verifies or reopens it.`);
  if (asset.asset_id && !openDefect(asset)) {
    const cause = isReportedDone(asset) ? "A crew has reported it done." : `It is ${asset.status}, and has no open defect.`;
    if (!await askWhether(`Order ${nameOf(asset)} anyway?`, cause, "Order it")) return;
  }
  await correct("order", "", "ordered", { movesOn: true });
}

// Records a register row's state. The date defaults to that of the chosen pass.
async function recordRowState(row, state) {
  const label = state === "unseen" ? "Withdraw the statement of" : `${nameOf(row)} is ${spaced(state)} ${state === "no_such_asset" ? "from" : "on"}`;
  const lastStatedDay = sheet.corrections.findLast(([, action]) => action === "state")?.[3];
  const defaultDay = (state === "unseen" && lastStatedDay) || sheet.seen[sheet.chosen]?.day || getToday();
  const day = await ask(label, html`<input name="answer" type="date" aria-label="Date" required max=${getToday()} defaultValue=${defaultDay} />`);
  if (day === null) return;
  const send = (confirm) => request(`corrections?after=${link.after}`, { asset_id: row.key, action: "state", value: state, day, confirm });
  let answer = await send(false);
  if (answer.question) answer = await askWhether("Is this date right?", answer.question, "Save") && await send(true);
  if (answer) await finishStep(hear(answer), state === "unseen" ? `The statement of ${day} on ${nameOf(row)} is withdrawn` : `${label} ${day}`);
}

// Applies `action` to `assets` in one step, except that the `rejected` among them are rejected.
function correctMany(action, assets, rejected = []) {
  return change("corrections/many", { action, shown_as: Object.fromEntries(assets.map((asset) => [asset.key, asset.status])), rejected: rejected.map((asset) => asset.key) });
}

// Returns those of `assets` that the user wants ordered, or null. Those without an open defect are asked about.
async function selectAssetsToOrder(assets) {
  const sound = new Set(assets.filter((asset) => asset.asset_id && !asset.unlisted && asset.status !== "retired" && asset.job !== "ordered" && !asset.defects.some(([, , state]) => UNVERIFIED.includes(state))));
  const others = assets.filter((asset) => !sound.has(asset) && !isReportedDone(asset));
  if (!sound.size) return others;
  const title = `${figure(sound.size)} of the ticked ${sound.size === 1 ? "has" : "have"} no open defect`;
  const options = [...(others.some(openDefect) ? [["faults", "Order only those with a defect"]] : []), ["all", `Order ${sound.size === 1 ? "it" : "them"} anyway`]];
  const choice = await ask(title, html`<${Radios} options=${options} />`, "Order");
  return choice && (choice === "all" ? [...others, ...sound] : others);
}

async function correctTicked(action, outcome) {
  if (viewer.marks) getShownAsset();
  const ticked = [...queue.ticked], assets = action === "order" ? await selectAssetsToOrder(ticked) : ticked;
  if (!assets || !ticked.length) return;
  if (action === "reject" && !await askWhether(`Reject ${counted(ticked.length, "ticked asset")}?`, "They are taken for no assets, and leave every table.", "Reject")) return;
  const answer = await correctMany(action, assets), count = answer.counts[action] ?? 0, description = `${counted(count, "asset")} ${outcome}`;
  queue.ticked.clear();
  await finishStep(answer, description);
  if (count < ticked.length) say(`${description}. ${figure(ticked.length - count)} not: ${action === "order" ? "no open defect, ordered before" : "no listed asset"}, or changed meanwhile.`);
}

// Returns the nearest assets of the same kind, each with its distance in metres, or null without GPS.
function listMergeCandidates(asset) {
  const measure = (other) => (asset.lat !== null && other.lat !== null ? measureDistanceM(asset, other) : null);
  const isAlike = (other) => other !== asset && other.asset_id && !other.unlisted && other.kind === asset.kind && other.support_id !== asset.asset_id && asset.support_id !== other.asset_id;
  const rank = ([other, distanceM]) => distanceM ?? MAX_MERGE_DISTANCE_M + Math.abs(other.order - asset.order);
  return board.assets.filter(isAlike).map((other) => [other, measure(other)]).filter(([, distanceM]) => !(distanceM > MAX_MERGE_DISTANCE_M))
    .sort((a, b) => rank(a) - rank(b)).slice(0, MAX_MERGE_CANDIDATE_COUNT);
}

async function merge(asset) {
  const options = listMergeCandidates(asset).map(([other, distanceM]) => [other.asset_id, listOf(`${nameOf(other)} ${other.title}`, other.status, placeOf(other), distanceM !== null && `${distanceM.toFixed(1)} m away`)]);
  if (!options.length) throw new Error(`There is no other ${asset.kind} within ${MAX_MERGE_DISTANCE_M} m to merge ${nameOf(asset)} into.`);
  const key = await ask(`${nameOf(asset)} ${asset.title} is the same as`, html`<${Radios} options=${options} />`, "Merge"), target = board.byKey.get(key);
  if (target) await correct("merge", key, `merged into ${nameOf(target)} ${target.title}`, { movesOn: true });
}

async function accept(asset) {
  if (!board.register) throw new Error("This survey has no register. Give one under Paperwork.");
  if (asset.register_id && !sheet.corrections.some(([, action]) => action === "accept")) throw new Error(`${asset.register_id} is in the register already.`);
  const id = await askText(`${asset.asset_id} goes into the register as`, nameOf(asset));
  await correct("accept", id, id ? `is in the register as ${id}` : "is out of the register again");
}

async function changeType(asset) {
  const type = await askChoice(`${nameOf(asset)} is of the type`, TYPES.map((each) => [each, spaced(each)]), asset.type ?? TYPES[0]);
  await correct("type", type, `is now of the type ${spaced(type ?? "")}`);
}

async function changeKind(asset) {
  const kind = await askChoice(`${nameOf(asset)} is a`, KINDS, asset.kind);
  await correct("kind", kind, `is now a ${kind}`);
}
