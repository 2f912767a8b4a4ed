// Files for a crew, for the client, and for other programs.
"use strict";

const FORMATS = { xlsx: "Excel", csv: "CSV", gpkg: "GeoPackage, for QGIS", shp: "Shapefile", geojson: "GeoJSON", kml: "KML, for Google Earth", gpx: "GPX, for a satnav" };
const ANY_FORMAT = Object.keys(FORMATS), SHEETS = ["xlsx", "csv"];
const WISHES = {
  work: { title: "Work list, to print", suffixes: ["html"], orders: true, rows: "job" },
  jobs: { title: "Crew's list, to fill in", layer: "jobs", suffixes: ANY_FORMAT, orders: true, rows: "job" },
  monthly: { title: "Monthly report, to print", layer: "indicators", suffixes: ["html"], isDated: true },
  all: { title: "Everything", suffixes: ["gpkg", "xlsx"], rows: "asset", isDated: true },
  assets: { title: "Assets", layer: "assets", suffixes: ANY_FORMAT },
  defects: { title: "Defects", layer: "defects", suffixes: ANY_FORMAT, isDated: true },
  indicators: { title: "Indicators", layer: "indicators", suffixes: [...SHEETS, "gpkg"], isDated: true },
  adjustments: { title: "Adjustments to closed months", layer: "adjustments", suffixes: SHEETS },
  changes: { title: "Changes", layer: "changes", suffixes: ANY_FORMAT },
  observations: { title: "Verdicts of every pass", layer: "observations", suffixes: SHEETS },
  register: { title: "Register against the road", layer: "register", suffixes: ANY_FORMAT },
  master: { title: "Register in its own columns", layer: "master", suffixes: ANY_FORMAT },
  coverage: { title: "Coverage", layer: "coverage", suffixes: ANY_FORMAT },
  gaps: { title: "Gaps in runs of posts", layer: "gaps", suffixes: ANY_FORMAT },
};
const exportAddress = (name) => `exports/${encodeURIComponent(name)}`;

function printExport(name) {
  const tab = open(exportAddress(name));
  tab?.addEventListener("load", () => tab.print());
}

function Exported({ listing }) {
  const tools = (name) => html`<div class="tools">${name.endsWith(".html") && html`<button aria-label="Print ${name}" onClick=${() => printExport(name)}>Print</button>
      <a class="button" aria-label="Open ${name}" href=${exportAddress(name)} target="_blank">Open</a>`}
    <a class="button" aria-label="Save a copy of ${name}" href=${exportAddress(name)} download=${name.replace(/\.shp$/, ".zip")}>Save a copy</a></div>`;
  const format = ([name, made, bytes]) => [name, timeOf(made), bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`, tools(name)];
  const openDirectory = () => request("exports/open", {}).catch((error) => say(error.message, true));
  return html`<section><h2>Exported</h2>
    <p class="row"><small>They are in ${listing.folder}. Links to pictures work from there, and not from a copy.</small>${listing.files.length > 0 && html`<button onClick=${openDirectory}>Open the folder</button>`}</p>
    ${listing.files.length ? html`<${LongTable} label="Exports" columns=${["File", "Made", "Size", "Use"]} items=${listing.files} format=${format} />` : html`<${Empty}>Nothing yet.<//>`}</section>`;
}

function describeOrders({ row_count: rowCount, ordered_count: orderedCount, already_ordered_count: earlierCount }) {
  const otherCount = rowCount - orderedCount - earlierCount;
  if (orderedCount === rowCount) return rowCount ? ", now marked as ordered" : "";
  return `: ${[`${figure(orderedCount)} now marked as ordered`, earlierCount && `${figure(earlierCount)} ordered before`, otherCount && `${figure(otherCount)} with nothing to order`].filter(Boolean).join(", ")}`;
}

// It starts from the filters of the other screens, as far as an export has them.
function Exports() {
  const [listing, setListing] = useState(null), { run, status, isBusy } = useWork(), list = () => request("exports").then(setListing);
  const [form, setForm] = useState({
    wish: "work", status: STATUSES.includes(view.show) ? view.show : "", type: TYPES.includes(view.type) ? view.type : "", road: view.road, from: view.from, to: view.to, since: view.since,
    overdue: view.show === "overdue",
  });
  useEffect(() => { list().catch(() => {}); }, []);
  const wish = WISHES[form.wish], suffix = wish.suffixes.includes(form.suffix) ? form.suffix : wish.suffixes[0], hasSystem = !["html", "kml", "gpx"].includes(suffix);
  const set = (name) => (value) => setForm((last) => ({ ...last, [name]: value }));
  const choice = (name, label, options, value = form[name]) => html`<${Field} label=${label}><${Choice} options=${options} value=${value} choose=${set(name)} /><//>`;
  const typed = (name, label, more) => html`<${Field} label=${label}><input value=${form[name] ?? ""} onInput=${({ target }) => set(name)(target.value)} ...${more} /><//>`;
  const any = (names, text = "All") => [["", text], ...names.map((each) => [each, spaced(each)])];
  const months = [...new Set(board.passes.map(([, day]) => day?.slice(0, 7)).filter(Boolean))].sort().reverse();
  const km = (text) => {
    if (text && metresOf(text) === null) throw new Error(`${text} is not a kilometre. Write it as 12+350 or 12.35.`);
    return text ? metresOf(text) / 1000 : null;
  };
  const make = async (event) => {
    event.preventDefault();
    const order = Boolean(wish.orders && form.order), ordersSound = order && Boolean(form.status) && !FAULTS.includes(form.status);
    if (ordersSound && !await askWhether(`Order assets that are ${form.status}?`, "They have no defect. Each is ordered as a job to check it.", "Order them")) return;
    run(async (job) => {
      const result = await job("export", {
        suffix, order, order_sound: ordersSound, layer: wish.layer, statuses: [form.status].filter(Boolean), types: [form.type].filter(Boolean), road: form.road || null, from_km: km(form.from), to_km: km(form.to),
        since: (wish.layer === "changes" && form.since) || null, month: (wish.layer === "indicators" && form.month) || null, crs: hasSystem ? form.crs : null,
        as_of: (wish.isDated && form.asOf) || null, overdue: Boolean(wish.orders && form.overdue),
      });
      await list();
      return `${result.file} has ${counted(result.row_count, wish.rows ?? "row")}${order ? describeOrders(result) : ""}.`;
    });
  };
  return html`<div class="sheet"><section><h2>Export</h2><form onSubmit=${make}>
      <div class="fields">
        ${choice("wish", "What", Object.entries(WISHES).map(([name, { title }]) => [name, title]))}
        ${suffix !== "html" && choice("suffix", "Format", wish.suffixes.map((each) => [each, FORMATS[each]]), suffix)}
        ${wish.layer === "indicators" && choice("month", "Month", any(months, suffix === "html" ? "The latest" : "All"))}
        ${wish.layer === "changes" && typed("since", "Since, or else the last audit", { type: "date" })}
        ${wish.isDated && typed("asOf", "As of", { type: "date", title: "By default today, or the end of the month" })}
        ${hasSystem && typed("crs", "Coordinate system", { placeholder: "WGS 84, or EPSG:25830" })}
      </div>
      <div class="fields">
        ${choice("status", "Status", any(STATUSES, wish.orders ? "All faults" : "All"))}${choice("type", "Type", any(TYPES))}
        ${choice("road", "Road", [["", "All"], ...board.roads.map((each) => [each, each])])}${typed("from", "From km", { placeholder: "12+350" })}${typed("to", "To km", { placeholder: "14+000" })}
      </div>
      ${view.show && !["all", "faults", "news", wish.orders && "overdue", ...STATUSES].includes(view.show) && html`<p class="notice">An export goes by these fields alone, and not by the list that was chosen under Assets.</p>`}
      ${wish.orders && html`<${Tick} checked=${form.overdue} set=${set("overdue")}>Only the overdue<//>`}
      ${wish.orders && html`<${Tick} checked=${form.order} set=${set("order")}>Mark these jobs as ordered<//>`}
      <p><button class="primary" disabled=${isBusy}>Make it</button></p>
    </form>${status}</section>
    <${Closing} onClosed=${list} />
    ${listing && html`<${Exported} listing=${listing} />`}
  </div>`;
}
