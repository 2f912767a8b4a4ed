// For a manager: what is wrong, where and since when, what is new, what is overdue, and what was not driven.
"use strict";

const MOST_ROWS = 10, MOST_NAMED = 12, WORTH_DRIVING_M = 50;
const sum = (items, amount) => items.reduce((total, each) => total + amount(each), 0);
const isUndriven = (piece) => piece.cover === "not_driven" || piece.cover === "not_lately";
const linkTo = (asset, show) => html`<a href=${afresh("assets", { show, asset: asset.key })}>${nameOf(asset)}</a>`;

// Neighbouring pieces that were last driven on one day are one stretch.
function undrivenStretches() {
  const stretches = [];
  board.coverage.forEach((piece, at) => {
    const last = stretches.at(-1);
    if (!isUndriven(piece)) return;
    if (last?.at === at - 1 && last.road === piece.road && last.driven === piece.driven) Object.assign(last, { at, length: last.length + piece.length });
    else stretches.push({ ...piece, at });
  });
  return stretches.filter((each) => each.length >= WORTH_DRIVING_M).sort((a, b) => b.length - a.length);
}

function summary() {
  const listed = board.assets.filter((asset) => !asset.unlisted), undriven = undrivenStretches();
  const open = listed.map((asset) => [asset, openDefect(asset)]).filter(([, defect]) => defect);
  const faults = listed.filter((asset) => FAULTS.includes(asset.status)), late = open.filter(([, defect]) => defect.late > 0).map(([asset]) => asset);
  const byRoad = (items) => Map.groupBy(items, (each) => each.road), roads = [listed, faults, late, undriven].map(byRoad);
  return {
    listed, faults, late, undriven, done: listed.filter(isReportedDone).map((asset) => [asset, defectOf(asset.defects.at(-1))]),
    open: open.sort(([, a], [, b]) => (a.due ?? "9").localeCompare(b.due ?? "9")),
    statuses: Map.groupBy(listed, (asset) => asset.status),
    roads: board.roads.map((road) => [road, ...roads.map((own) => own.get(road) ?? [])]).sort((a, b) => b[2].length - a[2].length),
  };
}

const Card = ({ tone, amount, title, href, children }) => html`<a class="card ${tone}" href=${href}><b>${amount}</b> <span>${title}</span><small>${children}</small></a>`;
const More = ({ total, shown, href }) => total > shown && html`<p><a href=${href}>and ${figure(total - shown)} more</a></p>`;

function Overview() {
  const { listed, faults, late, open, done, undriven, statuses, roads } = useMemo(summary, [board.revision]);
  if (!board.drives.length) return host.NoDrives ? html`<${host.NoDrives} />` : html`<${Empty}>This survey has no drives yet.<//>`;
  const fresh = sum(FAULTS, (fault) => board.changes[fault]?.length ?? 0), waiting = sum(board.assets, (asset) => Boolean(isIn("news", asset)));
  const unordered = open.filter(([, defect]) => defect.state === "open").length, hasMap = board.coverage.length > 0;
  return html`<div class="sheet">
    <p class="lead">${listOf(`${counted(listed.length, "asset")} in ${counted(board.drives.length, "drive")}`, board.lastDay && `last driven on ${board.lastDay}`, board.register && `register: ${board.register}`)}</p>
    <div class="cards">
      <${Card} tone=${faults.length ? "missing" : "ok"} amount=${figure(faults.length)} title=${faults.length === 1 ? "fault" : "faults"} href=${afresh("assets", { show: "faults" })}>
        ${listOf(open.length && `${figure(unordered)} not yet ordered`, done.length && `${figure(done.length)} ${REPORTED_DONE.toLowerCase()}`) || (faults.length ? "None needs an order" : "Nothing is known to be wrong")}<//>
      <${Card} tone=${late.length ? "missing" : "ok"} amount=${figure(late.length)} title="overdue" href=${afresh("assets", { show: "overdue" })}>
        ${board.lastDay ? `As of ${getToday()}` : "The drives have no dates"}<//>
      <${Card} tone=${fresh ? "leaning" : "ok"} amount=${figure(fresh)} title=${fresh === 1 ? "new fault" : "new faults"} href=${afresh("assets", { show: "changed" })}>
        In the last audit, and ${figure(board.changes.mended?.length ?? 0)} mended<//>
      ${hasMap && html`<${Card} tone=${undriven.length ? "hidden" : "ok"} amount=${distance(sum(undriven, (each) => each.length))} title="not driven" href=${afresh("map")}>
        In the latest week<//>`}
      ${host.usualList === "news" && html`<${Card} tone="new" amount=${figure(waiting)} title="to review" href=${afresh("assets")}>Changed since last reviewed<//>`}
    </div>
    <p class="chips">${STATUSES.filter((status) => statuses.has(status)).map((status) => html`<a class="chip ${status}" href=${afresh("assets", { show: status })}>
      <b>${figure(statuses.get(status).length)} ${status}</b> <small>${MEANINGS[status]}</small></a>`)}</p>
    <div class="columns">
      <section><h2>To mend, most urgent first</h2>
        ${open.length + done.length ? html`<${Table} label="Open defects" columns=${["Asset", "Fault", "Where", "Since", "Due", "Job"]} rows=${[...open, ...done].slice(0, MOST_ROWS).map(([asset, defect]) => [
          html`${linkTo(asset, "faults")} <small>${asset.title}</small>`, html`<${Badge} status=${defect.fault} />`, placeOf(asset), defect.found,
          html`${defect.due} ${defect.late > 0 && html`<small class="late">${counted(defect.late, "day")} late</small>`}`, formatDefectState(defect.state),
        ])} />` : html`<${Empty}>No defect is open.<//>`}
        <${More} total=${open.length + done.length} shown=${MOST_ROWS} href=${afresh("assets", { show: "faults" })} />
      </section>
      <div>
        <section id="news"><h2>${board.period}</h2>
          ${Object.entries(board.changes).map(([what, keys]) => html`<p class=${what === "mended" ? "ok" : what}><b>${figure(keys.length)} ${what}</b>
            ${(what !== "new" || keys.length <= MOST_NAMED) && keys.slice(0, MOST_NAMED).map((key) => [" ", linkTo(board.byKey.get(key), "changed")])}
            ${keys.length > MOST_NAMED && html` <a href=${afresh("assets", { show: what === "mended" ? what : "changed" })}>see all</a>`}</p>`)}
          ${!board.changed.size && html`<${Empty}>Nothing has changed.<//>`}
        </section>
        <section><h2>By road</h2>
          <${Table} label="Roads" columns=${["Road", "Assets", "Faults", "Overdue", "Not driven"]} rows=${roads.map(([road, own, faulty, overdue, stretches]) => [
            html`<a href=${afresh("diagram", { road })}>${road}</a>`, figure(own.length), figure(faulty.length), figure(overdue.length), stretches.length ? distance(sum(stretches, (each) => each.length)) : "–",
          ])} />
        </section>
        ${undriven.length > 0 && html`<section><h2>Not driven in the latest week</h2>
          <${Table} label="Stretches not driven" columns=${["Road", "From km", "Length", "Last driven"]} rows=${undriven.slice(0, MOST_ROWS).map((each) => [
            html`<a href=${afresh("map", { at: `${each.line[0]},15` })}>${each.road}</a>`, each.from === null ? "–" : chainage(each.from), distance(each.length), each.driven ?? "never",
          ])} />
          <${More} total=${undriven.length} shown=${MOST_ROWS} href=${afresh("map")} />
        </section>`}
      </div>
    </div>
  </div>`;
}
