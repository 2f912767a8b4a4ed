// What is on show. All of it is in the address, as in #/map?road=N-340&show=missing, so that it can be passed on.
"use strict";

const FILTERS = ["show", "type", "road", "from", "to", "since", "until", "q"];
const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, null]));
// These belong to one screen, and filter nothing.
const NO_SCREEN_STATE = { asset: null, look: null, at: null, lane: null, zoom: null, group: null };

// A plus is a plus, as in 12+350, and not a space.
function readView() {
  const [, screen, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  return { ...Object.fromEntries(new URLSearchParams(query?.replaceAll("+", "%2B"))), screen };
}

let view = readView();

function address(changes) {
  const { screen, ...rest } = { ...view, ...changes };
  const query = new URLSearchParams(Object.entries(rest).filter(([, value]) => value !== null && value !== undefined && value !== ""));
  return `#/${screen}${String(query) && "?"}${String(query).replaceAll("+", "%20").replaceAll("%2B", "+").replaceAll("%2C", ",")}`;
}

// Shows what the address says, unless the host holds the navigation back for unsaved work.
function followAddress() {
  const next = readView();
  if (JSON.stringify(next) === JSON.stringify(view)) return;
  if (host.interceptNavigation?.(location.hash)) history.replaceState(null, "", address({}));
  else view = next;
  redraw();
}

// A small step, such as to the next asset, is not one for the browser's Back button.
function go(changes, { small = false } = {}) {
  location[small ? "replace" : "assign"](address(changes));
  followAddress();
}

// The app and the report have different default lists, so the address always names the one on show.
function addDefaultListToAddress() {
  if (view.screen !== "assets" || view.show || view.q) return;
  history.replaceState(null, "", address({ show: host.usualList }));
  view = readView();
}

// A default list is no choice of the user's, so it neither limits a search nor goes along to other screens.
const getChosenList = () => (view.screen === "assets" && view.show === host.usualList ? null : view.show);
const afresh = (screen, changes) => address({ ...NO_FILTERS, ...NO_SCREEN_STATE, screen, ...changes });

addEventListener("hashchange", followAddress);
