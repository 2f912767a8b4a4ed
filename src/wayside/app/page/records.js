// The paperwork that the survey has: its tables, and removing it.
"use strict";

const REMOVAL_EFFECTS = {
  route: "Assets lose their road and kilometre, and later drives are read in full.",
  register: "Assets lose the register's ids, and its rows without an asset leave the lists.",
  sections: "The indicators then go by the route's sections, or by kilometre.",
};

const RouteTable = ({ rows, label }) => html`<${LongTable} label=${label} columns=${["Road", "From km", "To km"]} items=${rows} format=${([road, from, to]) => [road, chainage(from), chainage(to)]} />`;

const RegisterTable = ({ rows, label }) => html`<${LongTable} label=${label} columns=${["Id", "Type", "Road", "Kilometre", "Side", "Position"]} items=${rows} format=${(row) => [
  row.register_id, spaced(row.type ?? row.kind ?? (row.other_kind ? "another kind" : "any")), row.road, row.chainage_m !== null && chainage(row.chainage_m), row.side,
  row.lat === null ? "none" : `${row.lat.toFixed(5)}, ${row.lon.toFixed(5)}`,
]} />`;

// `section_roads` maps each road of the sections to the survey's. A section without a road lies on every road.
function SectionTable({ rows, section_roads: roads, label }) {
  const countAssets = (road, from, to) => sum(board.assets, (asset) => !asset.unlisted && asset.chainage_m !== null && from <= asset.chainage_m && asset.chainage_m <= to && (!road || asset.road === roads[road]));
  return html`<${LongTable} label=${label} columns=${["Section", "Road", "From km", "To km", "Assets in it"]} items=${rows} format=${([name, road, from, to]) => [
    name, road && !roads[road] ? html`${road} <span class="failed">no such road</span>` : road, chainage(from), chainage(to), figure(countAssets(road, from, to)),
  ]} />`;
}

// Returns the survey's records of `kind`, or null until they are loaded.
function useRecords(kind, isEnabled = true) {
  const [records, setRecords] = useState(null);
  useLayoutEffect(() => { if (isEnabled) request(`records/${kind}`).then(setRecords, (error) => say(error.message, true)); }, [link.stamp, isEnabled]);
  return records;
}

function StoredRecords({ kind, summary, work }) {
  const [isOpen, setOpen] = useState(false), records = useRecords(kind, isOpen), RecordTable = { route: RouteTable, register: RegisterTable, sections: SectionTable }[kind];
  const remove = async () => {
    const period = records.removal_date > "0001-01-01" ? ` This applies from ${records.removal_date}, and earlier months stay as they were.` : "";
    if (!await askWhether(`Remove the ${kind}?`, `${REMOVAL_EFFECTS[kind]}${period} Your own files are not touched.`, "Remove")) return;
    work.run(async (job) => (await job("record-removal", { kind }), `The survey has no ${kind} now.`));
  };
  return html`<details onToggle=${({ target }) => setOpen(target.open)}><summary><b>${summary}</b></summary>
    ${records && html`<${RecordTable} ...${records} label="The survey's ${kind}" /><p><button disabled=${work.isBusy} onClick=${remove}>Remove the ${kind}…</button></p>`}</details>`;
}

function StoredTerms({ work }) {
  const entries = useRecords("terms")?.rows ?? [];
  const remove = async ({ key, title, value }) => {
    if (!await askWhether("Remove this entry?", `${title}: ${value}. It is as if it had never been given. Closed months stay as they were.`, "Remove")) return;
    work.run(async (job) => (await job("record-removal", { kind: "terms", key }), "The entry is removed."));
  };
  return entries.length > 0 && html`<${Table} label="The survey's terms" columns=${["Term", "Value", "From", "Change"]} rows=${entries.map((entry) => [
    entry.title, entry.value, entry.valid_from ?? "the start", html`<button disabled=${work.isBusy} aria-label="Remove: ${entry.title}" onClick=${() => remove(entry)}>Remove</button>`,
  ])} />`;
}
