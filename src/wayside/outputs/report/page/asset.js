// The screen of assets: the list, and the page of the one that is chosen.
"use strict";

const MAX_REFERENCE_COUNT = 3;
// What the page shows. It goes over to another asset only once that one's pictures are there.
const sheet = { key: null, asset: null, seen: [], corrections: [], chosen: -1, before: null, after: null, zoom: UNZOOMED, isFlicked: false, isQueueEnd: false };
const namedAsset = () => board.byKey.get(view.asset) ?? board.assets.find((asset) => asset.register_id === view.asset);
const wantedAsset = () => (view.look ? null : (view.asset ? namedAsset() : currentQueue()[0]) ?? null);
const wantedKey = () => JSON.stringify([board.edition, view.look ?? wantedAsset()?.key]);
const whenOf = (seen) => listOf(seen.day, seen.drive);

// Returns the index of the last pass that shows the asset's fault, since a later one may have had no view; else of the last.
function findDecisivePass(asset, seen) {
  const index = seen.findLastIndex((pass) => pass.state === asset.status || (asset.status === "overgrown" && ["overgrown", "vegetation"].includes(pass.reason)));
  return index >= 0 ? index : seen.length - 1;
}

async function openSheet(again = false) {
  if (!board || view.screen !== "assets" || host.isSheetLocked?.() || (!again && sheet.key === wantedKey())) return;
  const asset = wantedAsset(), key = wantedKey(), isSame = sheet.key === key;
  const history = asset ? await host.historyOf(asset) : { seen: [] };
  const chosen = isSame && history.seen[sheet.chosen] ? sheet.chosen : findDecisivePass(asset, history.seen);
  Object.assign(sheet, { key, asset, corrections: [], ...history, ...await loadPass(history.seen, chosen) }, !isSame && { zoom: UNZOOMED, isFlicked: false, isQueueEnd: false });
  if (!isSame && message.failed) message.text = "";
  await host.onSheet?.();
}

async function loadEvidenceImages(passes) {
  const images = await Promise.all(passes.map((pass) => pass.picture && loaded(pass.picture)));
  return { before: images.at(-2), after: images.at(-1) };
}

// Returns the earlier passes to compare pass `chosen` with, best first: the latest that saw the asset sound, if possible from the same direction.
function listReferences(seen, chosen) {
  const earlier = seen.slice(0, chosen).filter((pass) => pass.picture).reverse(), sound = earlier.filter((pass) => pass.state === "present");
  const choices = [sound.filter((pass) => pass.side === seen[chosen].side), sound, earlier.slice(0, 1)];
  return choices.find((passes) => passes.length)?.slice(0, MAX_REFERENCE_COUNT) ?? [];
}

// Loads pass `chosen` and its `reference`. One in which the asset itself is blurred is taken only if all are.
async function loadPass(seen, chosen) {
  if (!seen[chosen]) return { chosen, reference: null, before: null, after: null, film: null };
  const load = async (reference) => ({ chosen, reference, ...await (host.loadComparison ?? loadEvidenceImages)([reference, seen[chosen]].filter(Boolean)) });
  const references = listReferences(seen, chosen);
  for (const reference of references) {
    const result = await load(reference);
    if (!result.before?.is_blurred) return result;
  }
  return load(references[0]);
}

async function choosePass(index) {
  if (!sheet.seen[index] || (host.confirmPassChange && !await host.confirmPassChange())) return;
  Object.assign(sheet, await loadPass(sheet.seen, index), { isFlicked: false });
  await host.onSheet?.();
}

async function moveOn(step) {
  const assets = currentQueue(), next = assets[assets.indexOf(sheet.asset) + step] ?? (assets.includes(sheet.asset) ? null : assets[0]);
  if (next) go({ asset: next.key, look: null }, { small: true });
  await openSheet(!next);
  sheet.isQueueEnd = !next && step > 0 && assets.length > 0;
}

// Swaps the chosen pass's picture for the earlier one, in place.
function flickPictures() {
  sheet.isFlicked = Boolean(sheet.reference) && !sheet.isFlicked;
  redraw();
}

function setZoom(zoom) {
  sheet.zoom = zoom;
  redraw();
}

const zoomBy = (factor) => setZoom({ ...sheet.zoom, ...host.zoomsOn?.(), factor: clamp(sheet.zoom.factor * factor, 1 / 3, MOST_ZOOM) });
const KEYS = {
  ArrowUp: () => moveOn(-1), ArrowDown: () => moveOn(1), ArrowLeft: () => choosePass(sheet.chosen - 1), ArrowRight: () => choosePass(sheet.chosen + 1),
  "+": () => zoomBy(ZOOM_STEP), "=": () => zoomBy(ZOOM_STEP), "-": () => zoomBy(1 / ZOOM_STEP), 0: () => setZoom(UNZOOMED), v: flickPictures, V: flickPictures,
};

addEventListener("keydown", (event) => {
  if (view.screen !== "assets" || !board || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input:not([type=checkbox]), select, textarea")) {
    if (event.key === "Escape") event.target.blur();
  } else if (host.onKey?.(event)) {
    event.preventDefault();
  } else if (KEYS[event.key] && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    if (!event.repeat || !turns.waiting) inTurn(KEYS[event.key]);
  }
});

function Caption({ lead, seen, picture }) {
  return html`<figcaption class=${seen?.state}><span>${lead}${seen && html`: <b>${spaced(seen.state)}</b>`}</span>
    <small>${seen && listOf(whenOf(seen), picture?.distance_m && `from ${picture.distance_m} m`, picture?.is_blurred && "blurred for privacy")}</small></figcaption>`;
}

function Pictures() {
  if (!sheet.asset.asset_id && !sheet.seen.length) return html`<${Empty}>No pass has a picture of this row's position.<//>`;
  const { asset, seen, chosen, reference, before, after, zoom, isFlicked } = sheet, current = seen[chosen];
  const earlier = { lead: "Before", seen: reference, picture: before }, later = { lead: chosen === seen.length - 1 ? "Now" : "After", seen: current, picture: after };
  const getPlumbLabel = (pass) => (pass?.state === "leaning" && pass.lean_deg ? `${pass.lean_deg}°` : "");
  const renderFigure = (id, label, shown) => html`<figure id=${id}>
    <${Pane} picture=${shown.picture} label="${nameOf(asset)} ${label}" tone=${shown.seen?.state} zoom=${zoom} setZoom=${setZoom} tap=${flickPictures}
      tag=${reference && shown.lead} plumb=${current?.state === "leaning" ? getPlumbLabel(shown.seen) : undefined} /><${Caption} ...${shown} /></figure>`;
  return html`<div class="compare">${reference && renderFigure("before", "before", earlier)}${renderFigure("after", isFlicked ? "before" : "in the chosen pass", isFlicked ? earlier : later)}</div>`;
}

function Tools({ canFlick }) {
  return html`<div class="tools">
    ${canFlick && html`<button aria-pressed=${sheet.isFlicked} aria-keyshortcuts="v" title="Before and after in one place (V, or a click on the picture)" onClick=${flickPictures}>Flick</button>`}
    <button aria-label="Zoom out" onClick=${() => zoomBy(1 / ZOOM_STEP)}>−</button><button aria-label="Zoom in" onClick=${() => zoomBy(ZOOM_STEP)}>+</button>
    ${host.Stepper && html`<${host.Stepper} />`}
  </div>`;
}

// One sentence that says why, then what the pictures cannot show.
function Summary({ asset }) {
  const pass = sheet.seen[sheet.chosen], defect = openDefect(asset), isUnseenFault = defect && defect.fault !== asset.status;
  return html`<p id="summary" class=${pass?.state}>${pass?.summary}
    ${isUnseenFault && html` <span class="late">A defect is open: ${defect.fault}.</span>`}${isReportedDone(asset) && html` <span class="badge new">${REPORTED_DONE}</span>`}</p>`;
}

function QueueEnd() {
  const count = sum(queue.assets, (asset) => Boolean(isIn("news", asset)));
  return html`<p id="queue-end" role="status"><b>That was the last in this list.</b>
    ${host.Actions && (count ? ` ${figure(count)} in it ${count === 1 ? "is" : "are"} still to review.` : " Nothing in it is left to review.")} <a href=${afresh("overview")}>Overview</a></p>`;
}

function History() {
  const strip = useRef(), { seen, chosen } = sheet;
  useLayoutEffect(() => {
    const node = strip.current, own = node.children[chosen];
    if (own) node.scrollLeft = clamp(node.scrollLeft, own.offsetLeft + own.offsetWidth + 4 - node.clientWidth, own.offsetLeft - 4);
  }, [sheet.key, chosen]);
  return html`<div id="passes" ref=${strip} role="group" aria-label="Passes">${seen.map((each, at) => html`
    <button class=${each.state} aria-pressed=${at === chosen} tabindex=${at === chosen ? 0 : -1} title=${listOf(each.drive, each.source)} onClick=${() => inTurn(() => choosePass(at))}>
      ${each.picture ? html`<img loading="lazy" src=${each.picture} alt="" />` : html`<i />`}<span><b>${spaced(each.state)}</b><small>${each.day ?? each.drive}</small></span>
    </button>`)}</div>`;
}

function Details() {
  const { asset, corrections } = sheet, seen = sheet.seen[sheet.chosen];
  return html`<div class="details">
    ${seen && html`<section id="why"><details><summary>The numbers behind “${spaced(seen.state)}”</summary>
      ${seen.reason === "corrected" ? seen.reasoning && html`<p>It was set so in review. The audit's own reasons were these.</p>` : seen.confidence > 0 && html`<p>${Math.round(100 * seen.confidence)}% sure.</p>`}
      ${seen.reasoning && html`<p>${seen.reasoning}</p><ul>${seen.measurements.map((line) => html`<li>${line}</li>`)}</ul>`}
      <small>${seen.source}</small></details></section>`}
    ${asset.note && html`<section><h3>Note</h3><p class="note">${asset.note}</p></section>`}
    <section id="defects"><h3>Defects</h3>
      ${asset.defects.length ? html`<ul>${asset.defects.map(defectOf).toReversed().map((each) => html`<li><b>${each.id}</b>: ${each.fault}, ${formatDefectState(each.state)}
        ${each.late > 0 && html`, <span class="late">${counted(each.late, "day")} late</span>`}
        <small>${listOf(...["found", "due", "ordered", "done", "reopened", "verified"].map((step) => each[step] && `${step} ${each[step]}`))}</small>
        ${each.stops.map(([first, last, reason]) => html`<p class="note">Clock stopped from ${first} to ${last}: ${reason}</p>`)}
        ${each.photos.map(([day, file, remark]) => html`<p class="note"><a href=${file} target="_blank">Crew's photo of ${day}</a> ${remark}</p>`)}
        ${each.remark && html`<p class="note">${each.remark}</p>`}</li>`)}</ul>` : html`<p>None so far.</p>`}
      ${corrections.length > 0 && html`<h3>In review</h3><ul>${corrections.map(([made, action, value, day]) => html`<li>${timeOf(made)} UTC: ${action === "state" ? `${spaced(value)}, ${day}` : `${action} ${value}`}</li>`)}</ul>`}
    </section>
  </div>`;
}

function Heading({ asset }) {
  const around = asset.chainage_m !== null && { zoom: [-300, 300].map((offset) => Math.round(asset.chainage_m + offset)).join() };
  return html`<h2 id="title">${nameOf(asset)} ${asset.title} <${Badge} status=${getBadgeStatus(asset)} /></h2>
    <p id="facts">${listOf(placeOf(asset), asset.offset_m !== null && `${asset.offset_m} m aside`, asset.height_m && `${asset.height_m} m high`, asset.since && `since ${asset.since}`,
      asset.asset_id ? asset.register_id && asset.asset_id : "in the register, with no asset", asset.support_id && `on ${asset.support_id}`, asset.review, formatJob(asset),
      asset.excluded && "its type is outside the contract")}
      ${asset.lat !== null && html` · <a href=${afresh("map", { at: `${asset.lat},${asset.lon},18`, asset: asset.key })}>${asset.lat.toFixed(5)}, ${asset.lon.toFixed(5)}</a>`}
      ${asset.position_error_m && ` ± ${asset.position_error_m} m`} · <a href=${afresh("diagram", { lane: asset.road, asset: asset.key, ...around })}>Diagram</a></p>`;
}

// A button that kept the focus would take Space and Enter for itself.
const leaveFocus = (event) => { if (event.target.closest("button")) event.preventDefault(); };

function Assets() {
  const { asset } = sheet, wanted = wantedKey(), Instead = host.pictureInstead?.(), page = useRef();
  useLayoutEffect(() => { page.current.scrollTop = 0; }, [sheet.key, sheet.isQueueEnd]);
  useLayoutEffect(() => { inTurn(() => openSheet()); }, [wanted]);
  useLayoutEffect(() => () => { sheet.key = sheet.asset = queue.key = null; }, []);
  return html`<${Filters} />
    <div class="desk ${view.asset || view.look ? "at-asset" : "at-list"}">
      <${Queue} current=${wantedAsset()} />
      <article aria-label="Asset" onMouseDown=${leaveFocus}>
        <header>
          <a class="back" href=${address({ asset: null, look: null })}>‹ List</a>
          <div>${asset ? html`<${Heading} asset=${asset} />` : view.look ? html`<h2 id="title">Looking along the road</h2><p id="facts">Step through the frames, and add what was missed.</p>`
            : view.asset && !namedAsset() && html`<h2 id="title">This survey has no ${view.asset}.</h2>`}</div>
          <div class="tools"><button aria-label="Previous asset" title="Previous (↑)" onClick=${() => inTurn(KEYS.ArrowUp)}>↑</button><button aria-label="Next asset" title="Next (↓)" onClick=${() => inTurn(KEYS.ArrowDown)}>↓</button></div>
        </header>
        <div class="page" ref=${page}>
          <div class="finding">
            ${sheet.isQueueEnd && html`<${QueueEnd} />`}
            ${asset && !Instead && html`<${Summary} asset=${asset} />`}
            ${asset?.note && html`<p id="note" class="note">${asset.note}</p>`}
            ${Instead ? html`<${Instead} />` : asset && html`<${Pictures} />`}
            ${(Instead || asset) && html`<div class="under">${asset && html`<${History} />`}<${Tools} canFlick=${!Instead && sheet.reference} /></div>`}
          </div>
          ${asset && html`<${Details} />`}
        </div>
        ${host.Actions && html`<${host.Actions} />`}
      </article>
    </div>`;
}
