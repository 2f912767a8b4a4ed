// The clutter screen: thumbnails of the unreviewed assets of one type, the most doubtful first.
"use strict";

const GRID_PAGE_SIZE = 50;
// It outlasts the screen, so that looking at one asset more closely loses no marks.
const struckKeys = new Set();

// A fault is judged on its own page, and never in the grid.
const isGridCandidate = (asset) => asset.asset_id && !asset.unlisted && !asset.excluded && (asset.news || !asset.review) && ["new", "ok", "unconfirmed"].includes(asset.status);
const getAssetScore = (asset) => board.scores[asset.key] ?? 100;
const getThumbnailUrl = (asset) => `api/thumbnails/${asset.key}`;

function toggleStruck(asset) {
  if (!struckKeys.delete(asset.key)) struckKeys.add(asset.key);
  redraw();
}

async function saveGridPage(assets) {
  const answer = await correctMany("confirm", assets, assets.filter((asset) => struckKeys.has(asset.key)));
  const { confirm = 0, reject = 0 } = answer.counts, skippedCount = assets.length - confirm - reject;
  const description = `${counted(reject, "asset")} rejected, and ${figure(confirm)} confirmed`;
  recordStep(answer, description);
  say(`${description}.${skippedCount ? ` ${figure(skippedCount)} had changed meanwhile.` : ""}`);
  document.querySelector("main").scrollTop = 0;
}

// Returns a map from the key of each of `assets` whose thumbnail has been requested to its image, or null if it has none.
function useThumbnails(assets) {
  const images = useRef(new Map()).current, [, setLoadedCount] = useState(0);
  useEffect(() => {
    const pending = assets.filter((asset) => !images.has(asset.key)), keys = new Set(assets.map((asset) => asset.key));
    for (const key of images.keys()) if (!keys.has(key)) images.delete(key);
    const loadPending = async () => {
      for (let asset; (asset = pending.shift());) {
        images.set(asset.key, await loaded(getThumbnailUrl(asset)));
        setLoadedCount((count) => count + 1);
      }
    };
    [1, 2, 3].forEach(loadPending);
    return () => { pending.length = 0; };
  }, [assets]);
  return images;
}

function Tile({ asset, image }) {
  const isStruck = struckKeys.has(asset.key);
  return html`<li class=${isStruck ? "struck" : ""}>
    <button aria-pressed=${isStruck} aria-label="Strike out ${nameOf(asset)}" title=${listOf(asset.title, placeOf(asset))} onClick=${() => toggleStruck(asset)}>
      ${image ? html`<img src=${image.src} alt="" draggable=${false} />` : image === null && "No picture"}</button>
    <a href=${afresh("assets", { show: "all", asset: asset.key })}>${asset.sign ? formatSignName(asset.sign) : nameOf(asset)}</a></li>`;
}

function ClutterGrid() {
  const groups = useMemo(() => new Map([...Map.groupBy(board.assets.filter(isGridCandidate), sortOf)].sort(([a], [b]) => a.localeCompare(b))), [board.revision]);
  const type = groups.has(view.group) ? view.group : groups.keys().next().value;
  // The second page is only preloaded.
  const upcoming = useMemo(() => (groups.get(type) ?? []).toSorted((a, b) => getAssetScore(a) - getAssetScore(b)).slice(0, 2 * GRID_PAGE_SIZE), [groups, type]);
  const assets = upcoming.slice(0, GRID_PAGE_SIZE), images = useThumbnails(upcoming), struckCount = assets.filter((asset) => struckKeys.has(asset.key)).length;
  const isReady = assets.every((asset) => images.has(asset.key)), saveAction = { movesOn: true, task: () => saveGridPage(assets) };
  return html`<div class="grid-bar">
      ${type && html`<${Choice} aria-label="Type" value=${type} choose=${(group) => go({ group }, { small: true })}
        options=${[...groups].map(([name, members]) => [name, `${spaced(name)} (${figure(members.length)})`])} />`}
      <p id="message" role="status" class=${message.screen === "clutter" && message.failed ? "failed" : ""}>
        ${(message.screen === "clutter" && message.text) || (type && "Click what is no asset: a trunk, a fence post, a shadow. The most doubtful come first.")}</p>
      <button onClick=${(event) => handleActionClick({ task: undo }, event)}>Undo</button>
      ${type && html`<button class="primary" disabled=${!isReady} onClick=${(event) => handleActionClick(saveAction, event)}>Reject ${struckCount}, confirm ${assets.length - struckCount}</button>`}
    </div>
    ${type ? html`<ul id="grid" aria-label="Thumbnails">${assets.map((asset) => html`<${Tile} key=${asset.key} asset=${asset} image=${images.get(asset.key)} />`)}</ul>`
      : html`<${Empty}>No asset is left to check for clutter. Faults are judged under <a href=${afresh("assets")}>Assets</a>.<//>`}`;
}
