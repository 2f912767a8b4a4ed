// The list of assets. Only the rows in sight are drawn, so that it can be of any length.
"use strict";

const ROW_PX = 52;
// Until the filter changes nothing leaves it, so that what has been dealt with stays in sight. What comes to fit is appended.
const queue = { key: null, assets: [], members: new Set(), ticked: new Set(), lastTicked: null, board: null, revision: 0 };

function currentQueue() {
  if (queue.key !== filterKey()) {
    const assets = filtered();
    Object.assign(queue, { key: filterKey(), assets, members: new Set(assets), ticked: new Set(), lastTicked: null });
  } else if (queue.revision !== board.revision) {
    const candidates = queue.board === board ? [...board.patched] : board.assets;
    for (const asset of filtered([], candidates.filter((each) => !queue.members.has(each)))) {
      queue.assets.push(asset);
      queue.members.add(asset);
    }
  }
  Object.assign(queue, { board, revision: board.revision });
  return queue.assets;
}

function insertIntoQueue(asset, predecessor) {
  if (!queue.members.has(asset)) queue.assets.splice(queue.assets.indexOf(predecessor) + 1, 0, asset);
  queue.members.add(asset);
}

// With Shift, all from the one that was ticked before.
function tick(asset, wholeRun = false) {
  const ends = [asset, (wholeRun && queue.lastTicked) || asset].map((each) => queue.assets.indexOf(each)), isOn = !queue.ticked.has(asset);
  for (const each of queue.assets.slice(Math.min(...ends), Math.max(...ends) + 1)) queue.ticked[isOn ? "add" : "delete"](each);
  queue.lastTicked = asset;
  redraw();
}

function tickAll() {
  queue.ticked = new Set(queue.ticked.size ? [] : queue.assets);
  redraw();
}

function Queue({ current }) {
  const assets = currentQueue(), pane = useRef(), [, height] = useSize(pane), [top, setTop] = useState(0), at = assets.indexOf(current);
  useLayoutEffect(() => {
    const node = pane.current, row = Math.max(at, 0);
    node.scrollTop = clamp(node.scrollTop, (row + 2) * ROW_PX - node.clientHeight, row * ROW_PX);
    setTop(node.scrollTop);
  }, [at, queue.key, height > 0]);
  const first = Math.max(Math.floor(top / ROW_PX) - 5, 0), shown = assets.slice(first, first + Math.ceil(height / ROW_PX) + 10);
  return html`<section class="queue" aria-label="List">
    <header>
      ${host.Bulk ? html`<label><input type="checkbox" checked=${queue.ticked.size > 0 && queue.ticked.size === assets.length} indeterminate=${queue.ticked.size > 0 && queue.ticked.size < assets.length}
        onClick=${tickAll} disabled=${!assets.length} /> ${queue.ticked.size ? `${figure(queue.ticked.size)} ticked` : `Tick all ${figure(assets.length)}`}</label><${host.Bulk} />` : counted(assets.length, "asset")}
    </header>
    <div id="queue" ref=${pane} tabindex="0" role="group" aria-label="Assets" onScroll=${({ target }) => setTop(target.scrollTop)}>
      ${!assets.length && html`<${Empty}>${!board.assets.length ? "No posts, poles or signs have been found." : listShown() === "news" ? "Nothing to review here." : "No asset fits these filters."}<//>`}
      <ol style=${{ height: `${assets.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
        ${shown.map((asset, number) => html`<li key=${asset.key} class=${asset === current ? "chosen" : ""} aria-posinset=${first + number + 1} aria-setsize=${assets.length}>
          ${host.Bulk && html`<label><input type="checkbox" aria-label="Tick ${nameOf(asset)}" tabindex="-1" checked=${queue.ticked.has(asset)} onClick=${(event) => tick(asset, event.shiftKey)} /></label>`}
          <a href=${address({ asset: asset.key, look: null })} tabindex=${asset === current ? 0 : -1} aria-current=${asset === current}>
            <span><${Badge} status=${getBadgeStatus(asset)} /> ${nameOf(asset)} ${asset.title}</span>
            <small>${isReportedDone(asset) ? listOf(REPORTED_DONE, placeOf(asset)) : listOf(placeOf(asset), !asset.asset_id && "register row", asset.review && !asset.news && `✓ ${asset.review}`, formatJob(asset))}</small>
          </a>
        </li>`)}
      </ol>
    </div>
  </section>`;
}
