// The map: the assets, what was driven, and what is expected but was not found.
"use strict";

const COVERS = {
  surveyed: ["Surveyed", { color: "#8d969e", weight: 3 }],
  not_seen: ["Driven, but not seen", { color: "#ecd070", weight: 7 }],
  not_lately: ["Not driven in the latest week", { color: "#6b4fbb", weight: 5, dashArray: "10 8", lineCap: "butt" }],
  not_driven: ["Never driven", { color: "#c3222d", weight: 4, dashArray: "3 8" }],
};
const RINGS = { vacant: ["In the register, and its place is empty", "missing"], unfound: ["In the register, not seen well enough", "unseen"], gap: ["Gap in a run of posts", "hidden"] };

function dotsOf(assets) {
  const isUnfiltered = listShown() === "all" && !view.type && !view.q, doubts = isUnfiltered ? board.doubts : [];
  const rows = isUnfiltered ? board.unfound.map((key) => board.byKey.get(key)).filter((row) => row && isPlainRow(row)) : [];
  const getRowSort = ({ status }) => ({ missing: "vacant", unconfirmed: "unfound" })[status] ?? status;
  return [
    ...doubts.map(([sort, lat, lon, text]) => ({ lat, lon, sort, text, tone: toneOf(RINGS[sort][1]), radius: 5, hollow: true })),
    ...[...assets, ...rows].filter((asset) => asset.lat !== null).reverse().map((asset) => ({
      lat: asset.lat, lon: asset.lon, asset, sort: asset.asset_id ? asset.status : getRowSort(asset), tone: toneOf(isPlainRow(asset) && asset.status === "unconfirmed" ? "unseen" : asset.status),
      radius: FAULTS.includes(asset.status) ? 8 : 5, hollow: !asset.asset_id,
    })),
  ];
}

function Legend({ dots }) {
  const sorts = useMemo(() => new Set([...dots.map((dot) => dot.sort), ...board.coverage.map((piece) => piece.cover)]), [dots]);
  const stroke = ({ color, weight, dashArray }) => html`<svg width="26" height="10" aria-hidden="true"><path d="M0 5H26" stroke=${color} stroke-width=${weight} stroke-dasharray=${dashArray} /></svg>`;
  return html`<ul class="legend" aria-label="Legend">
    ${STATUSES.filter((status) => sorts.has(status)).map((status) => html`<li class=${status}><i class="dot ${FAULTS.includes(status) ? "large" : ""}" />${status}</li>`)}
    ${Object.entries(RINGS).map(([sort, [text, tone]]) => sorts.has(sort) && html`<li class=${tone}><i class="dot hollow" />${text}</li>`)}
    ${Object.entries(COVERS).map(([cover, [text, style]]) => sorts.has(cover) && html`<li>${stroke(style)}${text}</li>`)}
  </ul>`;
}

function Atlas() {
  const node = useRef(), canvas = useDotMap(node), [picked, pick] = useState(null), key = filterKey();
  const assets = useMemo(() => filtered(), [key, board.revision]), dots = useMemo(() => dotsOf(assets), [assets]);
  const asset = board.byKey.get(view.asset), unplaced = assets.filter((each) => each.lat === null).length;
  const choose = (dot, latlng) => {
    pick(dot?.asset ? null : dot ?? { lat: latlng.lat, lon: latlng.wrap().lng });
    go({ asset: dot?.asset?.key }, { small: true });
  };
  useLayoutEffect(() => {
    canvas?.setLines(Object.entries(COVERS).map(([cover, [, style]]) => [board.coverage.filter((piece) => piece.cover === cover).map((piece) => piece.line), style]));
  }, [canvas, board.coverage]);
  useLayoutEffect(() => canvas?.set(dots, board.marks), [canvas, dots]);
  useLayoutEffect(() => {
    if (!canvas) return undefined;
    const { map } = canvas, at = view.at?.split(",").map(Number), placed = dots.filter((dot) => dot.asset).map((dot) => [dot.lat, dot.lon]);
    const isNarrowed = placed.length && ["road", "from", "to", "q"].some((name) => view[name]);
    const remember = () => !node.current.classList.contains("printing") && go({ at: [map.getCenter().lat.toFixed(6), map.getCenter().lng.toFixed(6), map.getZoom()].join() }, { small: true });
    const click = ({ containerPoint, latlng }) => choose(canvas.nearest(containerPoint), latlng);
    if (at?.length === 3 && at.every(Number.isFinite)) map.setView(at.slice(0, 2), at[2], { animate: false });
    else canvas.fit(isNarrowed ? placed : [...board.coverage.flatMap((piece) => piece.line), ...placed]);
    map.on({ moveend: remember, click });
    return () => map.off({ moveend: remember, click });
  }, [canvas, key]);
  useLayoutEffect(() => {
    const controller = new AbortController(), { signal } = controller;
    addEventListener("beforeprint", () => canvas && addEventListener("afterprint", canvas.resizeForPrint(), { once: true, signal }), { signal });
    return () => controller.abort();
  }, [canvas]);
  const spot = asset?.lat != null ? asset : picked;
  useLayoutEffect(() => { if (canvas) Object.assign(canvas, { ring: spot && [spot.lat, spot.lon] }).requestDraw(); }, [canvas, spot]);
  const onKeyDown = ({ key: pressed, target }) => {
    if (pressed === "Enter" && target === node.current) choose(canvas.nearest(canvas.map.getSize().divideBy(2), 4 * PICKED_WITHIN_PX), canvas.map.getCenter());
  };
  return html`<div class="atlas"><div id="map" ref=${node} role="application" aria-label="Map. The arrows move it, + and - zoom, and Enter picks what is in its middle." onKeyDown=${onKeyDown} /></div>
    <div class="foot">
      <p id="picked" role="status">${asset ? html`<${Picked} asset=${asset} />` : picked ? picked.text ?? `${picked.lat.toFixed(5)}, ${picked.lon.toFixed(5)}`
        : listOf(counted(assets.length, "asset"), unplaced && `${figure(unplaced)} without GPS`, "pick one to see it")}</p>
      ${host.MapTools && canvas && html`<${host.MapTools} map=${canvas.map} spot=${spot} />`}
      <${Legend} dots=${dots} />
    </div>`;
}

function MapScreen() {
  if (!board.coverage.length) {
    return html`<${Empty}>${board.drives.length ? html`No drive has GPS, so there is no map. The <a href=${address({ screen: "diagram" })}>diagram</a> shows the assets in driving order.` : "The map fills with the first drive, or with the route."}<//>`;
  }
  return html`<${Filters} /><${Atlas} />`;
}
