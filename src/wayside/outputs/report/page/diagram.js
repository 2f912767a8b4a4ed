// The straight-line diagram of one road: kilometres along, left and right, and a row for each week.
"use strict";

const SHORTEST_M = 60, MOST_WEEKS = 260; // More rows than that pass what a browser's canvas holds.

// The road of what is searched for comes first. `lane` keeps the road while the user zooms and picks, and filters nothing.
function roadShown() {
  const found = view.q && filtered(["since", "until"]), soughtRoad = found?.some((asset) => asset.road === view.lane) ? view.lane : found?.[0]?.road;
  const roads = [soughtRoad, view.road, view.q && parseChainage(view.q)?.road, view.lane, board.byKey.get(view.asset)?.road, board.assets[0]?.road];
  return roads.find((road) => board.roads.includes(road)) ?? board.roads[0];
}

function layoutOf(road) {
  const all = board.assets.filter((asset) => asset.road === road), isMetric = !all.length || all.some((asset) => asset.chainage_m !== null);
  const pieces = board.coverage.filter((piece) => piece.road === road && piece.from !== null).flatMap((piece) => [piece.from, piece.from + piece.length]);
  const ends = [...pieces, ...all.map((asset) => alongOf(asset, isMetric)).filter((along) => along !== null)], margin = isMetric ? 10 : 1;
  const whole = [ends.reduce((a, b) => Math.min(a, b), ends[0] ?? 0) - margin, ends.reduce((a, b) => Math.max(a, b), ends[0] ?? 0) + margin];
  const found = filtered(["since", "until", "road"]).filter((asset) => asset.road === road && alongOf(asset, isMetric) !== null);
  const sought = view.q && isMetric && found.length > 0 && (found.length === 1 ? found[0].chainage_m : parseChainage(view.q)?.metres);
  const usual = typeof sought === "number" ? [sought - NEAR_M, sought + NEAR_M] : stretchShown().map((end, index) => (Number.isFinite(end) ? end : whole[index]));
  return { road, isMetric, whole, usual, wasDriven: isMetric ? createDrivenLookup(all) : () => false, found: found.sort((a, b) => alongOf(a, isMetric) - alongOf(b, isMetric)) };
}

function Lanes({ road }) {
  const frame = useRef(), head = useRef(), body = useRef(), [width, height] = useSize(frame);
  const { isMetric, whole, usual, found, wasDriven } = useMemo(() => layoutOf(road), [board.revision, road, filterKey()]);
  const zoomed = view.zoom?.split(",").map(Number), isZoomed = zoomed?.length === 2 && zoomed.every(Number.isFinite);
  const [low, high] = !isMetric ? whole : isZoomed ? zoomed : usual, range = [low, Math.max(high, low + 1)];
  const { along, perPixel } = scaleOf(range, width), assets = useMemo(() => found.filter((asset) => low <= alongOf(asset, isMetric) && alongOf(asset, isMetric) <= high), [found, low, high]);
  const isAsked = (week) => !/^\d{4}-\d\d-\d\d$/.test(week) || !(Date.parse(week) + 7 * DAY_MS <= Date.parse(view.since) || week > view.until);
  const weeks = [...board.weeks.keys()].filter((week) => isAsked(board.weeks[week])).reverse().slice(0, MOST_WEEKS), cursor = assets.find((asset) => asset.key === view.asset);
  useLayoutEffect(() => {
    if (!width) return;
    const layout = { assets, range, width, isMetric, road, cursor, wasDriven };
    drawHead(head.current, layout);
    drawWeeks(body.current, layout, weeks, clamp(Math.floor((height - 90) / weeks.length / 2), 9, 30));
  }, [assets, width, height, cursor, view.since, view.until]);

  const showStretch = (centre, length, more) => {
    const half = clamp(length, SHORTEST_M, whole[1] - whole[0]) / 2, at = clamp(centre, whole[0] + half, whole[1] - half);
    go({ lane: road, ...(isMetric && { zoom: [at - half, at + half].map(Math.round).join() }), ...more }, { small: true });
  };
  const centre = (low + high) / 2, span = high - low, alongAt = ({ clientX }) => along(clientX - frame.current.getBoundingClientRect().left);
  const zoom = (factor, fixed = cursor?.chainage_m ?? centre) => showStretch(fixed + (centre - fixed) / factor, span / factor);
  const pan = (share) => showStretch(centre + share * span, span);
  const step = (way) => {
    const next = cursor ? found[found.indexOf(cursor) + way] : assets.at(way > 0 ? 0 : -1);
    if (next) showStretch(assets.includes(next) ? centre : next.chainage_m, span, { asset: next.key });
  };
  // Of those within a finger's reach, a fault and the side that was touched come first.
  const tap = (event) => {
    const onHead = event.clientY < head.current.getBoundingClientRect().bottom, { top, height: all } = (onHead ? head : body).current.getBoundingClientRect();
    const isLeft = onHead ? event.clientY - top < AXIS_PX + 26 : (event.clientY - top) / all * weeks.length % 1 < 0.5, at = alongAt(event);
    const away = (asset) => Math.abs(alongOf(asset, isMetric) - at) / perPixel + 8 * ((asset.side === "left") !== isLeft) - 5 * FAULTS.includes(asset.status);
    const nearest = assets.reduce((best, asset) => (!best || away(asset) < away(best) ? asset : best), null);
    go({ asset: nearest && away(nearest) < 30 ? nearest.key : null, lane: road }, { small: true });
  };
  const gestures = useGestures({ tap, drag: (across) => pan(-across * perPixel / span), pinch: (factor, event) => zoom(factor, alongAt(event)) });
  const onKeyDown = (event) => {
    const task = {
      ArrowLeft: () => (event.shiftKey ? pan(-0.5) : step(-1)), ArrowRight: () => (event.shiftKey ? pan(0.5) : step(1)), "+": () => zoom(2), "=": () => zoom(2), "-": () => zoom(0.5),
      Enter: () => cursor && go({ ...NO_SCREEN_STATE, asset: cursor.key, screen: "assets", show: view.show ?? "all" }),
    }[event.key];
    if (!task || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    task();
  };
  const onWheel = (event) => {
    if (!event.ctrlKey) return; // The wheel alone goes through the weeks.
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 200), alongAt(event));
  };
  const covers = new Set(board.coverage.filter((piece) => piece.road === road && piece.from !== null && isUndriven(piece)).map((piece) => piece.cover));
  return html`<div class="strip">
      <h2>${road}${isMetric && html` <small>${chainage(Math.max(low, Math.min(whole[0] + 10, 0)))} to ${chainage(high)}</small>`}</h2>
      ${isMetric && html`<div class="tools"><button aria-label="Lower kilometres" onClick=${() => pan(-0.5)}>←</button><button aria-label="Higher kilometres" onClick=${() => pan(0.5)}>→</button>
        <button aria-label="Zoom out" onClick=${() => zoom(0.5)}>−</button><button aria-label="Zoom in" onClick=${() => zoom(2)}>+</button></div>`}
    </div>
    <div id="diagram" ref=${frame} tabindex="0" role="application" ...${gestures} onKeyDown=${onKeyDown} onWheel=${onWheel} onDblClick=${(event) => zoom(3, alongAt(event))}
      aria-label="Diagram of ${road}. Left and right go from asset to asset, + and - zoom, and Enter opens the asset."><canvas ref=${head} /><canvas ref=${body} /></div>
    <div class="foot">
      <p id="picked" role="status">${cursor ? html`<${Picked} asset=${cursor} />` : `${counted(assets.length, "asset")} · each week is named by its Monday, and is blank where it was not driven or nothing was known yet`}</p>
      <ul class="legend" aria-label="Legend">${CODES.map((letter, code) => html`<li class=${code ? WEEKLY[letter] : "sound"}><i class="bar ${code >= FIRST_FAULT ? "large" : ""}" />${WEEKLY[letter]}</li>`)}
        ${[...covers].map((cover) => html`<li><i class="band" style=${{ background: COVERS[cover][1].color }} />${COVERS[cover][0]}</li>`)}</ul>
    </div>`;
}

function Diagram() {
  const road = useMemo(roadShown, [board.revision, filterKey(), view.lane, view.asset]);
  return board.roads.length ? html`<${Filters} dates=${["Weeks from", "until"]} road=${road} /><${Lanes} road=${road} />` : html`<${Empty}>${board.drives.length ? "No posts, poles or signs have been found." : "The diagram fills with the first drive, or with the route."}<//>`;
}
