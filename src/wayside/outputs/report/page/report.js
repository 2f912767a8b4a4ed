// report.html: the app's screens over the findings that the file holds, with nothing to change.
"use strict";

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const histories = new Map();

function historyAtHand({ order }) {
  const part = Math.floor(order / board.histories_at_once);
  if (!histories.has(part)) histories.set(part, embedded(`histories-${part}`));
  return histories.get(part)[order % board.histories_at_once].map((row) => observation(row, board.passes));
}

Object.assign(host, {
  historyAtHand,
  historyOf: (asset) => ({ seen: historyAtHand(asset) }),
  Root() {
    if (!Object.hasOwn(host.screens, view.screen ?? "")) view.screen = "overview";
    return html`<${Frame} name=${board.name} aside=${html`<button onClick=${() => print()}>Print</button>`}><${Screen} /><//>`;
  },
});
readBoard(embedded("board"));
redraw();
