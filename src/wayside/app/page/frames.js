// Loading an asset's history and its level views, and stepping through the frames of a pass.
"use strict";

const MAX_CACHED_COMPARISON_COUNT = 12;
const comparisons = new Map();
// `film` is the stretch whose frames are stepped through. `marks` are a new asset's boxes by view, while it is being added.
const viewer = { film: null, picture: null, marks: null };

const requestHistory = (asset) => request(asset.asset_id ? `assets/${asset.asset_id}` : `row?key=${encodeURIComponent(asset.key)}`);
const parseObservations = (answer) => answer.observations.map((row) => observation(row, answer.passes));

host.historyOf = async (asset) => {
  if (asset.unlisted === "withdrawn") return { seen: [] };
  const answer = await requestHistory(asset);
  patchBoard(answer);
  return { seen: parseObservations(answer), corrections: answer.corrections };
};

async function loadFilm({ stretch, view: index, spot }) {
  return { stretch, view: Number(index), ...await request(`frames/${stretch}`, { spot }) };
}

const frameOf = (film, at = film.view) => loaded(`api/frames/${film.stretch}/${at}`, film.boxes[at]);

// Without keyframes, the whole frame is scaled by its box to `spanM`. The last resort is the evidence image.
async function loadPassImage(pass, levelView, spanM) {
  const level = levelView && await loaded(levelView.src, levelView.box);
  if (level) return { ...level, ...levelView, isLevel: true };
  const whole = pass.whole && await loaded(...pass.whole, true), heightM = pass.frame?.spot?.[3];
  if (whole) return { ...whole, span: spanM && heightM && (whole.box[3] - whole.box[1]) * spanM / heightM };
  return pass.picture && loaded(pass.picture);
}

async function requestComparison(passes) {
  const located = passes.filter((pass) => pass.frame?.spot), last = passes.at(-1);
  const [{ span_m: spanM, views }, film] = await Promise.all([
    located.length ? request("comparison", located.map((pass) => pass.frame)) : { views: [] },
    last.has_frames ? loadFilm(last.frame).catch(() => null) : null,
  ]);
  const images = await Promise.all(passes.map((pass) => loadPassImage(pass, views[located.indexOf(pass)], spanM)));
  return { before: images.at(-2), after: images.at(-1), film: film && { ...film, view: images.at(-1)?.view ?? film.view } };
}

host.loadComparison = (passes) => {
  const key = JSON.stringify([board.edition, passes.map((pass) => [pass.frame, pass.has_frames, pass.whole])]);
  if (!comparisons.has(key)) {
    comparisons.set(key, requestComparison(passes));
    comparisons.get(key).catch(() => comparisons.delete(key));
    if (comparisons.size > MAX_CACHED_COMPARISON_COUNT) comparisons.delete(comparisons.keys().next().value);
  }
  return comparisons.get(key);
};

// Loads the images of the asset after the current one, so that it shows at once.
async function prefetchNextAsset() {
  const assets = currentQueue(), next = assets[assets.indexOf(sheet.asset) + 1];
  if (!next || next.unlisted === "withdrawn") return;
  const seen = parseObservations(await requestHistory(next));
  await loadPass(seen, findDecisivePass(next, seen));
}

host.onSheet = async () => {
  const [stretch, index] = view.look?.split(",") ?? [], film = view.look ? await loadFilm({ stretch, view: index }) : sheet.film;
  const marks = viewer.marks && film ? {} : null;
  Object.assign(viewer, { film: film && { ...film }, marks, picture: (view.look || marks) && await frameOf(film) });
  setTimeout(() => board && view.screen === "assets" && prefetchNextAsset().catch(() => {}));
};

async function stepFrames(frames) {
  const { film } = viewer;
  if (!film) return;
  const at = clamp(film.view + frames, 0, film.boxes.length - 1), picture = await frameOf(film, at);
  film.view = at;
  viewer.picture = sheet.after = picture;
  sheet.isFlicked = false;
}

host.Stepper = () => {
  const { film, marks } = viewer;
  return html`<button aria-label="Step back" title="A frame back (,)" disabled=${!film} onClick=${() => inTurn(() => stepFrames(-1))}>‹</button>
    <small id="frame-note">${film ? `Frame ${film.view + 1} of ${film.boxes.length}` : "No frames kept"}${marks && html`<br />Boxed in ${Object.keys(marks).length}`}</small>
    <button aria-label="Step on" title="A frame on (.)" disabled=${!film} onClick=${() => inTurn(() => stepFrames(1))}>›</button>`;
};
