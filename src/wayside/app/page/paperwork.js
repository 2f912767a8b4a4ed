// The agency's files and the contract's terms, and the lists that come back from the crews.
"use strict";

const TABLES = [".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"], GIS_FILES = [".gpkg", ".geojson", ".json", ".shp", ".kml", ".kmz"];
const ROLES = {
  id: "Id", kind: "Type", x: "Longitude or easting", y: "Latitude or northing", point: "Both coordinates in one", road: "Road",
  km: "Kilometre", metres: "Metres along", miles: "Miles along", side: "Side", from_km: "A line's first km", to_km: "A line's last km", section: "Section",
};

function PreviewMap({ found }) {
  const node = useRef(), canvas = useDotMap(node);
  useLayoutEffect(() => {
    if (!canvas) return;
    const lines = found.lines.map((line) => line.at(-1));
    canvas.setLines([[lines, COVERS.surveyed[1]]]);
    canvas.set(found.points.map(([lat, lon]) => ({ lat, lon, tone: toneOf("new"), radius: 5 })), found.marks);
    canvas.fit([...lines.flat(), ...found.points.map((point) => point.slice(0, 2))]);
  }, [canvas, found]);
  return html`<div class="inset tall" ref=${node} role="application" aria-label="Its rows on the map" />`;
}

// By squares of about a kilometre.
function isElsewhere(found, isRegister) {
  const square = ([lat, lon], north = 0, east = 0) => `${Math.round(100 * lat) + north} ${Math.round(100 * lon) + east}`;
  const known = new Set([...board.assets.filter((asset) => asset.lat !== null).map((asset) => [asset.lat, asset.lon]), ...(isRegister ? board.marks : [])].map((place) => square(place)));
  const places = isRegister ? found.points : [...found.marks, ...found.lines.flatMap((line) => line.at(-1))];
  return known.size > 0 && places.length > 0 && !places.some((place) => [-1, 0, 1].some((north) => [-1, 0, 1].some((east) => known.has(square(place, north, east)))));
}

function Understood({ found, isRegister }) {
  const placed = found.points.length;
  return html`${isRegister ? html`<p id="understood"><b>${figure(placed)} of ${counted(found.count, "row")} placed.</b>
        ${found.other_kinds > 0 && ` ${figure(found.other_kinds)} are not posts, poles or signs.`}
        ${found.unplaced.length > 0 && html` <span class="failed">Without a place: ${found.unplaced.join("; ")}${found.lacking > found.unplaced.length && "; …"}.</span>`}</p>
      <${RegisterTable} label="The first rows, as understood" rows=${found.first} />`
    : html`<p id="understood"><b>${counted(new Set(found.lines.map(([road]) => road)).size, "road")}, ${distance(sum(found.lines, ([, from, to]) => to - from))}.</b></p>
      <${RouteTable} label="The roads, as understood" rows=${found.lines} />`}
    ${isRegister && !found.roles.id && html`<p class="notice">No column is the id. Choose it now: defects and crews' lists go by the rows' names.</p>`}
    ${isElsewhere(found, isRegister) && html`<p class="notice">None of it lies near what this survey has ${board.route.length && isRegister ? "as its route" : "driven"}. Check the file and its coordinate system.</p>`}
    ${found.notes.map((note) => html`<p><small>${note}</small></p>`)}
    <${PreviewMap} found=${found} />`;
}

const SectionsPreview = ({ found }) => html`<p id="understood"><b>${counted(new Set(found.sections.map(([name]) => name)).size, "section")}.</b></p>
  <${SectionTable} label="The sections, as understood" rows=${found.sections} section_roads=${found.section_roads} />
  ${found.notes.map((note) => html`<p class="notice" role="alert">${note}</p>`)}`;

const ValidFrom = (attributes) => html`<${Input} label="Applies from" name="valid_from" placeholder="2026-01-01, or start" ...${attributes} />`;
const VALID_FROM_HELP = "Without a date, it corrects the last one. Closed months stay as they were, and so do all past months if the last one was given before this month.";

// Nothing is kept until the user has seen how it was read, and what it replaces. `field` is the request's list of files.
function AgencyFile({ title, field, now, children }) {
  const isRegister = field === "register_files", isRoute = field === "route", isSections = field === "sections";
  const [papers, setPapers] = useState(null), [found, setFound] = useState(null), work = useWork(), { run, status, isBusy } = work, what = title.toLowerCase();
  const preview = (next) => {
    setPapers(next);
    setFound((last) => last && { ...last, isStale: true });
    run(async (job) => setFound(await job("preview", next)));
  };
  const choose = async (others) => {
    const path = await choosePath(`Choose the ${what}`, { suffixes: isRoute ? GIS_FILES : [...TABLES, ...GIS_FILES] });
    if (!path) return;
    setFound(null);
    preview({ columns: {}, crs: papers?.crs, valid_from: papers?.valid_from, [field]: [...others, path] });
  };
  const chooseIdMap = async () => {
    const path = await choosePath("Choose the id map", { suffixes: TABLES });
    if (path) preview({ ...papers, id_map: path, confirm: false });
  };
  const drop = () => [setPapers, setFound].forEach((set) => set(null));
  const keep = () => run(async (job) => {
    await job("paperwork", papers);
    drop();
    return `The survey has the ${what}.`;
  });
  const setRole = (role) => (column) => preview({ ...papers, columns: { ...Object.fromEntries(Object.entries(papers.columns).filter(([, own]) => !own || own !== column)), [role]: column } });
  return html`<section aria-label=${title}><h2>${title}</h2><p>${children}</p>
    ${now ? html`<${StoredRecords} kind=${what} summary=${now} work=${work} />` : html`<p><b>The survey has none.</b></p>`}
    <p class="row"><button onClick=${() => choose([])}>Choose the ${what}…</button>
      ${papers && html`<button onClick=${() => choose(papers[field])}>${isRoute ? "Add a file, such as of kilometre marks…" : "Add a file…"}</button>`}
      <small>${papers?.[field].map(baseName).join(", ")}</small></p>
    ${found && html`${found.titles.length > 0 && html`<div class="as-written"><${Table} label="The first rows, as written" columns=${found.titles} rows=${found.sample} /></div>`}
      <div class="fields">
        ${Object.entries(found.roles).map(([role, column]) => html`<${Field} label=${ROLES[role]}>
          <${Choice} options=${[["", "No column"], ...found.titles.map((each) => [each, each])]} value=${papers.columns[role] ?? column} choose=${setRole(role)} /><//>`)}
        ${!isSections && html`<${Field} label="Coordinate system"><input value=${papers.crs ?? ""} placeholder="As stated, or EPSG:25830" onChange=${({ target }) => preview({ ...papers, crs: target.value.trim() })} /><//>`}
        ${!isRoute && html`<${ValidFrom} defaultValue=${papers.valid_from ?? ""} onChange=${({ target }) => preview({ ...papers, valid_from: target.value.trim(), confirm: false })} />`}
      </div>
      ${!isRoute && html`<p><small>${VALID_FROM_HELP}</small></p>`}
      ${isRegister && html`<p class="row"><button onClick=${chooseIdMap}>Choose an id map…</button>
        <small>${papers.id_map ? baseName(papers.id_map) : "A table of old_id and new_id. Without one, renumbered rows are matched by position."}</small></p>`}
      ${found.error ? html`<p class="failed" role="alert">${found.error}</p>
          ${found.error.includes("if it is right") && html`<p><button onClick=${() => preview({ ...papers, confirm: true })}>It is right</button></p>`}`
        : isSections ? html`<${SectionsPreview} found=${found} />` : html`<${Understood} found=${found} isRegister=${isRegister} />`}
      ${found.losses.map((loss) => html`<p class="notice" role="alert">${loss}</p>`)}`}
    ${status}
    ${found && html`<p class="row"><button class="primary" disabled=${isBusy || Boolean(found.error || found.isStale)} onClick=${keep}>${found.losses.length ? "Replace the" : isSections ? "Use these" : "Use this"} ${what}${isSections && found.notes.length > 0 && " anyway"}</button><button onClick=${drop}>Cancel</button></p>`}
  </section>`;
}

const CONTRACT_NAMES = { contractor: "Contractor", client: "Client", contract: "Contract" };

function Terms() {
  const work = useWork(), { run, status, isBusy } = work;
  const give = (papers, said) => run(async (job) => (await confirmDistantDates(job)("paperwork", papers), said));
  const setDays = (event) => {
    const { fault, type, days, unit, valid_from } = Object.fromEntries(new FormData(event.target)), about = [fault, type].filter(Boolean).join(":");
    event.preventDefault();
    give({ days_allowed: [about ? `${about}=${days}${unit}` : days + unit], valid_from: valid_from.trim() }, "The rule is kept.");
  };
  const terms = board.terms;
  const setDetails = (event) => {
    const form = new FormData(event.target), types = form.getAll("types"), stored = { ...terms, contract_start: terms.start };
    const changed = [...form].filter(([name, value]) => name !== "types" && value !== String(stored[name] ?? ""));
    const hasNewTypes = String(types.toSorted()) !== String((terms.types ?? []).toSorted());
    event.preventDefault();
    give({ ...Object.fromEntries(changed.filter(([name, value]) => value || name in CONTRACT_NAMES)), types: !hasNewTypes ? [] : types.length ? types : ["all"] }, "The details are saved.");
  };
  const offered = (names) => [html`<option value="">Any</option>`, ...names.map((each) => html`<option value=${each}>${spaced(each)}</option>`)];
  return html`<section><h2>The contract's terms</h2>
    <p>Days allowed for mending: <b>${board.days_allowed}</b>.</p>
    <form class="row" onSubmit=${setDays}>
      <${Field} label="Fault"><select name="fault">${offered(FAULTS)}</select><//><${Field} label="Of the type"><select name="type">${offered(TYPES)}</select><//>
      <${Field} label="Days allowed"><input name="days" type="number" min="0" max="9999" required /><//>
      <${Field} label="Counted in"><select name="unit"><option value="">Calendar days</option><option value="wd">Working days</option></select><//>
      <${ValidFrom} /><button disabled=${isBusy}>Set</button>
    </form>
    <form aria-label="The contract's details" onSubmit=${setDetails} key=${JSON.stringify(terms)}>
      <div class="fields">
        ${Object.entries(CONTRACT_NAMES).map(([name, label]) => html`<${Input} label=${label} name=${name} defaultValue=${terms[name] ?? ""} />`)}
        <${Input} label="Target share, in per cent" name="target_percent" type="number" min="2" max="100" step="any" defaultValue=${terms.target_percent ?? ""} />
        <${Input} label="Start of the contract" name="contract_start" type="date" defaultValue=${terms.start ?? ""} />
        <${ValidFrom} />
      </div>
      <p class="row" role="group" aria-label="Types in the contract">Types in the contract:
        ${TYPES.map((type) => html`<label><input type="checkbox" name="types" value=${type} defaultChecked=${terms.types?.includes(type)} /> ${spaced(type)}</label>`)}
      </p>
      <p><small>${VALID_FROM_HELP}</small></p>
      <p><button disabled=${isBusy}>Save the details</button></p>
    </form>
    <${StoredTerms} work=${work} />${status}</section>`;
}

function CrewList() {
  const { run, status, isBusy } = useWork();
  const read = async () => {
    const path = await choosePath("Choose the crew's list", { suffixes: TABLES });
    if (!path) return;
    run(async (job) => {
      const { defect_ids: defectIds, warnings } = await confirmDistantDates(job)("done", { crew_list: path });
      return { text: defectIds.length ? `${counted(defectIds.length, "defect")} updated.` : "It says nothing new.", warnings };
    });
  };
  return html`<section><h2>A crew's list</h2><p>Read back a list from <a href=${afresh("export")}>Export</a> in which the crew has filled in what is done.</p>
    <p><button disabled=${isBusy} onClick=${read}>Choose the crew's list…</button></p>${status}</section>`;
}

const Paperwork = () => html`<div class="sheet">
  <${AgencyFile} title="Route" field="route" now=${board.route.length > 0 && `The survey has ${board.route.slice(0, 20).join(", ")}${board.route.length > 20 ? ", …" : ""}.`}>
    The roads' centre lines, from a GIS. Findings then come by road and kilometre, and what was driven off the route is skipped.<//>
  <${AgencyFile} title="Register" field="register_files" now=${board.register && `The survey has one: ${board.register}.`}>
    The client's list of assets, from Excel or a GIS. Its ids then lead everywhere, and a row whose place is empty is a defect.<//>
  <${CrewList} /><${Events} /><${Terms} />
  <${AgencyFile} title="Sections" field="sections" now=${board.section_count > 0 && `The survey has ${counted(board.section_count, "section")}.`}>
    A table of section, road, from_km and to_km. Without one, they come from the route, or each kilometre is one.<//>
</div>`;
