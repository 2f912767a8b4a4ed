// Narrowing the assets down.
"use strict";

const LISTS = {
  news: ["To review", (asset) => asset.news],
  all: ["All assets", () => true],
  faults: ["All faults", (asset) => FAULTS.includes(asset.status)],
  overdue: ["Overdue", (asset) => openDefect(asset)?.late > 0],
  changed: ["Changed in the last audit", (asset) => board.changed.has(asset.key)],
  mended: ["Mended in the last audit", (asset) => board.changed.get(asset.key) === "mended"],
  ordered: ["Ordered", (asset) => formatJob(asset) === "ordered"],
  done: [REPORTED_DONE, isReportedDone],
  ...Object.fromEntries(STATUSES.map((status) => [status, [status[0].toUpperCase() + status.slice(1), (asset) => asset.status === status]])),
  unregistered: ["Not in the register", (asset) => board.unregistered.has(asset.key) && !asset.register_id],
  excluded: ["Types outside the contract", (asset) => asset.excluded],
  rows: ["Register rows without an asset", (asset) => !asset.asset_id],
  unlisted: ["Rejected or merged", null],
};

function isIn(list, asset) {
  if (isPlainRow(asset)) return list === "rows" || (list === "news" && asset.news) || (list === "excluded" && asset.excluded);
  return list === "unlisted" ? asset.unlisted && asset.unlisted !== "withdrawn" : !asset.unlisted && LISTS[list][1](asset);
}

const listShown = () => (Object.hasOwn(LISTS, view.show ?? "") ? view.show : view.screen === "assets" && !view.q ? host.usualList : "all");

function stretchShown() {
  const ends = [metresOf(view.from) ?? -Infinity, metresOf(view.to) ?? Infinity];
  return [Math.min(...ends), Math.max(...ends)];
}

// Returns those of `assets` that pass the filters, worst first; after a search, in its order. An exact match of the search
// passes every filter. The screen that calls it sees to the filters in `apart`.
function filtered(apart = [], assets = board.assets) {
  const { type, road, since, until } = { ...view, ...Object.fromEntries(apart.map((name) => [name, null])) };
  const list = listShown(), [low, high] = stretchShown(), search = createSearch(view.q);
  const passesFilters = (asset) => (isIn(list, asset) || (search && list === "all" && isPlainRow(asset)))
    && (!type || sortOf(asset) === type) && (!road || asset.road === road)
    && (asset.chainage_m === null ? low === -Infinity && high === Infinity : low <= asset.chainage_m && asset.chainage_m <= high)
    && (!since || asset.since >= since) && (!until || (asset.since && asset.since <= until));
  const found = assets.filter(search ? (asset) => search.isExact(asset) || (passesFilters(asset) && search.matches(asset)) : passesFilters);
  const rank = (asset) => (search?.isExact(asset) ? -1 : search?.rank?.(asset) ?? STATUSES.indexOf(asset.status));
  return found.map((asset) => [rank(asset), asset]).sort((a, b) => a[0] - b[0]).map(([, asset]) => asset);
}

const filterKey = () => JSON.stringify([board.edition, listShown(), ...FILTERS.slice(1).map((name) => view[name])]);

const DEFECT_LISTS = ["overdue", "done"], OTHER_LISTS = ["news", "faults", "ordered", "changed", "mended", "unregistered", "excluded", "rows"];

// Adds `amount` to the count of each list that has `asset`.
function countAsset({ counts, types }, asset, amount) {
  if (asset.unlisted) {
    for (const list of ["unlisted", "rows", "news", "excluded"]) if (isIn(list, asset)) counts[list] += amount;
    return;
  }
  counts.all += amount;
  counts[asset.status] += amount;
  types.add(sortOf(asset));
  for (const list of OTHER_LISTS) if (LISTS[list][1](asset)) counts[list] += amount;
  if (asset.defects.length) for (const list of DEFECT_LISTS) if (LISTS[list][1](asset)) counts[list] += amount;
}

// Returns the length of each list, and the types that there are. They are counted once a day, and `patchBoard` updates them.
function getCensus() {
  if (board.census?.day !== getToday()) {
    board.census = { day: getToday(), counts: Object.fromEntries(Object.keys(LISTS).map((list) => [list, 0])), types: new Set() };
    for (const asset of board.assets) countAsset(board.census, asset, 1);
  }
  return board.census;
}

let byPointer = false;
addEventListener("pointerdown", () => { byPointer = true; }, true);
addEventListener("keydown", () => { byPointer = false; }, true);

// With `road`, the screen shows only that road.
function Filters({ dates = ["Changed from", "until"], road }) {
  const [isOpen, setOpen] = useState(false);
  const set = (name) => (value, field) => {
    if (byPointer && field?.matches("select")) field.blur(); // So that the keys go to the assets again.
    go({ ...NO_SCREEN_STATE, lane: road, show: getChosenList(), [name]: value, ...(name === "road" && { from: null, to: null }) }, { small: name !== "show" });
  };
  const typed = (name, more) => html`<input value=${view[name] ?? ""} onInput=${({ target }) => set(name)(target.value)} ...${more} />`;
  const km = (name) => typed(name, { placeholder: "12+350", size: 6, "aria-invalid": Boolean(view[name]) && metresOf(view[name]) === null });
  const census = getCensus(), lists = Object.entries(census.counts), types = [...census.types].sort();
  const offered = lists.filter(([list, count]) => list === listShown() || list === host.usualList || (count && list !== "news"));
  const active = FILTERS.slice(1, -1).filter((name) => view[name]).length;
  return html`<form class="filters ${isOpen ? "open" : ""}" role="search" onSubmit=${(event) => { event.preventDefault(); document.activeElement.blur(); }}>
    <${Field} label="Find" id="find">${typed("q", { type: "search", placeholder: "Id, or N-340 12+350" })}<//>
    <${Field} label="Show"><${Choice} options=${offered.map(([list, count]) => [list, `${LISTS[list][0]} (${figure(count)})`])} value=${listShown()} choose=${set("show")} /><//>
    <button type="button" class="more" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>Filters${active ? ` (${active})` : ""}</button>
    <div class="rest">
      <${Field} label="Type"><${Choice} options=${[["", "All"], ...types.map((each) => [each, spaced(each)])]} value=${view.type} choose=${set("type")} /><//>
      <${Field} label="Road"><${Choice} options=${[...(road ? [] : [["", "All"]]), ...board.roads.map((each) => [each, each])]} value=${road ?? view.road} choose=${set("road")} /><//>
      <${Field} label="From km">${km("from")}<//><${Field} label="To km">${km("to")}<//>
      <${Field} label=${dates[0]}>${typed("since", { type: "date" })}<//><${Field} label=${dates[1]}>${typed("until", { type: "date" })}<//>
      <button type="button" disabled=${!getChosenList() && !FILTERS.slice(1).some((name) => view[name])} onClick=${() => go({ ...NO_FILTERS, ...NO_SCREEN_STATE })}>Clear</button>
    </div>
    <button type="submit" hidden />
  </form>`;
}
