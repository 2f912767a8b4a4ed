// Boxing a missed asset in the frames of a pass.
"use strict";

const NUDGE = 0.002, FIRST_BOX = [0.7, 0.5, 0.71, 0.62];
const KINDS = ["post", "pole", "sign"].map((kind) => [kind, kind]);

function mark(box) {
  viewer.marks[viewer.film.view] = box;
  redraw();
}

// Arrows move the box; with Shift they move its right and bottom edges. With Ctrl they go ten times as far.
function nudge(way, { shiftKey, ctrlKey }) {
  const box = viewer.marks[viewer.film.view] ?? Object.values(viewer.marks).at(-1) ?? FIRST_BOX;
  mark(box.map((edge, at) => clamp(edge + (shiftKey && at < 2 ? 0 : way[at % 2] * NUDGE * (ctrlKey ? 10 : 1)), 0, 1)));
}

const countBoxes = () => Object.keys(viewer.marks ?? {}).length;

function stopAdding() {
  Object.assign(viewer, { marks: null });
  sheet.zoom = UNZOOMED;
  say("");
}

// Returns whether the boxes that have been drawn, if any, may be discarded.
async function confirmDiscardBoxes() {
  return !countBoxes() || Boolean(await askWhether("Discard the new asset?", `It is boxed in ${counted(countBoxes(), "frame")}, and has not been saved.`, "Discard"));
}

async function confirmStopAdding() {
  if (!await confirmDiscardBoxes()) return false;
  if (viewer.marks) stopAdding();
  return true;
}

async function cancelAdding() {
  if (await confirmStopAdding()) await openSheet();
}

// While an asset is being added the page stays on its pass, and whatever would leave that asks first.
Object.assign(host, {
  isSheetLocked: () => Boolean(viewer.marks),
  confirmPassChange: confirmDiscardBoxes,
  interceptNavigation(target) {
    if (countBoxes()) inTurn(async () => await confirmStopAdding() && location.assign(target));
    else if (viewer.marks) stopAdding();
    return countBoxes() > 0;
  },
});
addEventListener("beforeunload", (event) => { if (countBoxes()) event.preventDefault(); });

async function add() {
  if (!viewer.film) throw new Error("Choose a pass that still has its frames, or a place on the map.");
  if (!viewer.marks) {
    Object.assign(viewer, { marks: {}, picture: await frameOf(viewer.film) });
    sheet.zoom = UNZOOMED;
    return say("Drag a tight box over it, or use the arrows (Shift sizes, Ctrl hurries). Step on, box it again, and place it.");
  }
  if (!countBoxes()) throw new Error("Drag a box over the asset first.");
  const kind = await inDialog("Where it will stand", Placing);
  if (!kind) return undefined;
  const answer = await change("marks", { stretch: viewer.film.stretch, kind, boxes: viewer.marks });
  insertIntoQueue(board.byKey.get(answer.first), sheet.asset);
  viewer.marks = null;
  go({ asset: answer.first, look: null }, { small: true });
  return finishStep(answer, `${answer.first} added`);
}

function Neighbours({ place }) {
  const node = useRef(), canvas = useDotMap(node);
  useLayoutEffect(() => {
    if (!canvas) return;
    const near = board.assets.filter((asset) => !asset.unlisted && asset.lat !== null && Math.abs(asset.lat - place[0]) + Math.abs(asset.lon - place[1]) < 0.005);
    canvas.setLines([[board.coverage.map((piece) => piece.line), COVERS.surveyed[1]]]);
    Object.assign(canvas, { ring: place }).map.setView(place, 18.5, { animate: false });
    canvas.set(dotsOf(near), board.marks);
  }, [canvas, place]);
  return html`<div class="inset" ref=${node} role="application" aria-label="Its place on the map" />`;
}

// Frames in which it was not boxed show best whether the place is right.
function Placing({ end }) {
  const [kind, setKind] = useState("post"), [found, setFound] = useState(null), { film, marks } = viewer;
  useLayoutEffect(() => {
    let isWanted = true;
    setFound(null);
    request("marks/preview", { stretch: film.stretch, kind, boxes: marks }).then(async (place) => {
      const views = [...place.boxes.keys()].filter((at) => place.boxes[at] && !marks[at]).slice(-3), shown = [...new Set([views[0], views.at(-1)])].filter((at) => at >= 0);
      return { ...place, pictures: await Promise.all(shown.map((at) => frameOf({ ...film, boxes: place.boxes }, at))) };
    }).catch((error) => ({ error: error.message })).then((result) => isWanted && setFound(result));
    return () => { isWanted = false; };
  }, [kind]);
  return html`<${Form} end=${end} verb="Add it" disabled=${!found || Boolean(found.error)}>
    <div class="row"><${Radios} options=${KINDS} choose=${setKind} /></div>
    <p id="placed" role="status" class=${found?.error ? "failed" : ""}>${!found ? "Placing it…" : found.error ?? (found.metric
      ? `${Math.abs(found.offset_m).toFixed(1)} m to the ${found.offset_m < 0 ? "left" : "right"} of the camera's path, ${found.height_m.toFixed(1)} m tall, to about ${Math.max(found.doubt_m, 0.1).toFixed(1)} m.`
      : `On the ${found.offset_m < 0 ? "left" : "right"}.`)}</p>
    ${found?.pictures && html`<div class="compare">${found.pictures.map((picture) => html`<${Pane} picture=${picture} tone="marked" label="Its place in another frame" zoom=${UNZOOMED} setZoom=${() => {}} />`)}</div>
      <small>These frames were not boxed. If the outline misses it there, cancel and box it again.</small>`}
    ${found?.lat_lon && html`<${Neighbours} place=${found.lat_lon} />`}
  <//>`;
}

function WideFrame() {
  const { picture, marks, film } = viewer;
  return html`<div class="compare wide"><figure><${Pane} picture=${picture} label="Frame" tone="marked" zoom=${sheet.zoom} setZoom=${setZoom} marked=${marks?.[film.view]} mark=${marks && mark} />
    <figcaption><small>${whenOf(film)}</small></figcaption></figure></div>`;
}

host.pictureInstead = () => (viewer.marks || view.look) && viewer.film && WideFrame;

host.zoomsOn = () => {
  const box = viewer.marks?.[viewer.film.view];
  return box && { across: middle(box)[0] - 0.5, down: middle(box)[1] - 0.5 };
};

host.MapTools = ({ map, spot }) => {
  const [hasTiles, setTiles] = useState(false);
  const look = () => inTurn(async () => go({ screen: "assets", asset: null, look: (await request(`frame-near?lat=${spot.lat}&lon=${spot.lon}`)).join() }));
  const background = async () => {
    if (!await askWhether("Show a background map?", "It is fetched from openstreetmap.org, which then learns where these roads are.", "Fetch it")) return;
    L.tileLayer("https://tile.openstreetmap.org/{z}/{x}/{y}.png", { maxNativeZoom: 19, maxZoom: 22, attribution: "© OpenStreetMap contributors" }).addTo(map);
    setTiles(true);
  };
  return html`<button disabled=${!spot} onClick=${look}>Frames here</button><button disabled=${hasTiles} onClick=${background}>Background…</button>`;
};
