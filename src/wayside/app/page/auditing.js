// The week's drives: finding them on a card, auditing them, and changing those that the survey has.
"use strict";

const LOGS = [".gpx", ".nmea", ".nma", ".gps", ".fit", ".tcx", ".kml", ".kmz", ".srt", ".csv", ".tsv", ".log", ".txt"];
const LeftOut = ({ drives }) => drives.length > 0 && html`<div class="notice"><h3>Left out</h3><ul>${drives.map(({ name, why }) => html`<li><b>${name}</b>: ${why}</li>`)}</ul></div>`;

async function startAudit(plan) {
  await request("jobs/audit", plan);
  await takePulse();
}

function AuditOptions({ options, set }) {
  const number = (name) => html`<input type="number" step="any" value=${options[name] ?? ""} placeholder="Worked out" onChange=${({ target }) => set({ [name]: target.value === "" ? null : Number(target.value) })} />`;
  return html`<details><summary>Options</summary>
    <div class="row">
      <${Field} label="GPS log"><button aria-label="Choose a GPS log" onClick=${async () => set({ gps: await choosePath("Choose a GPS log", { suffixes: LOGS }) ?? options.gps })}>${options.gps ? baseName(options.gps) : "Found by itself…"}</button><//>
      ${options.gps && html`<button onClick=${() => set({ gps: null })}>Drop it</button>`}
      <${Field} label="Clock offset, in seconds">${number("clock_offset_s")}<//><${Field} label="Field of view, in degrees">${number("field_of_view_deg")}<//>
    </div>
    <${Tick} checked=${options.off_route} set=${(on) => set({ off_route: on })}>Also read what lies off the route<//>
  </details>`;
}

// A log and a clock's offset belong to one card. The other options hold from week to week.
function NewDrives() {
  const [options, setOptions] = useState({ ...link.pulse.audit?.options, gps: null, clock_offset_s: null }), [card, setCard] = useState(null), [without, setWithout] = useState([]);
  const { run, status, isBusy } = useWork();
  const look = (folder, wanted) => folder && run(async (job) => {
    setCard({ folder });
    setCard({ folder, ...await job("recordings", { folder, options: wanted }) });
    setWithout([]);
  });
  const set = (changes) => {
    setOptions({ ...options, ...changes });
    if ("gps" in changes || "clock_offset_s" in changes) look(card?.folder, { ...options, ...changes });
  };
  const found = (card?.recordings ?? []).toSorted((a, b) => timeOf(a.recorded).localeCompare(timeOf(b.recorded))), chosen = found.filter((each) => !without.includes(each.path)), km = sum(chosen, (each) => each.km ?? 0);
  const isKnown = (each) => each.recorded && board.drives.some((drive) => Math.abs(Date.parse(drive.recorded) - Date.parse(each.recorded)) < 1000);
  const rows = found.map((each) => [
    html`<${Tick} checked=${chosen.includes(each)} set=${(on) => setWithout(on ? without.filter((path) => path !== each.path) : [...without, each.path])}>${each.name}<//>`,
    timeOf(each.recorded), each.km === null ? "no GPS" : distance(1000 * each.km), new Date(1000 * each.seconds).toISOString().slice(11, 19),
    [isKnown(each) && "The survey has it already, and counts it once.", ...each.notes].filter(Boolean).map((note) => html`<small>${note}</small>`),
  ]);
  return html`<section><h2>Add drives</h2>
    <p class="row"><button class=${card ? "" : "primary"} onClick=${async () => look(await choosePath("Choose a card or a folder"), options)}>Choose a card or a folder…</button><small>${card?.folder}</small></p>
    ${status}
    ${found.length > 0 && html`<${Table} label="Recordings" columns=${["Recording", "Recorded (UTC)", "Length", "Running time", "Notes"]} rows=${rows} />`}
    <${LeftOut} drives=${card?.left_out ?? []} />
    <${AuditOptions} options=${options} set=${set} />
    ${found.length > 0 && html`<p><button class="primary" disabled=${isBusy || !chosen.length} onClick=${() => run(() => startAudit({ folder: card.folder, without, options }))}>
      Audit ${counted(chosen.length, "recording")}${km > 0 && `, ${distance(1000 * km)}`}</button></p>`}
  </section>`;
}

const isUnfinished = (plan) => Boolean(plan) && !plan.is_finished && !plan.is_dismissed;

function UnfinishedAudit({ plan, job }) {
  const [options, setOptions] = useState(plan.options), [hasSavedWork, setHasSavedWork] = useState(null), { run, status } = useWork();
  useLayoutEffect(() => { request("jobs/audit/has-saved-work").then(setHasSavedWork, () => {}); }, []);
  const isChanged = ["gps", "clock_offset_s", "field_of_view_deg"].some((name) => options[name] !== plan.options[name]);
  const progress = !hasSavedWork ? "Nothing of it had been saved yet, so it starts from the beginning."
    : isChanged ? "Part of it is saved, but is read again wherever the changed options apply." : "Part of it is saved, and is not read again.";
  const dismiss = async () => {
    await request("jobs/audit/dismiss", {});
    await takePulse();
  };
  return html`<section id="last-audit"><h2>The audit of ${baseName(plan.folder)} has not finished</h2>
    ${job?.error && html`<p class="failed">${job.error}</p>`}<p>${hasSavedWork !== null && progress}</p>
    <${AuditOptions} options=${options} set=${(changes) => setOptions({ ...options, ...changes })} />
    <p class="row"><button class="primary" onClick=${() => run(() => startAudit({ ...plan, options }))}>Go on</button>
      <button onClick=${() => run(dismiss)}>Dismiss</button><small>Dismiss it to choose another card. Drives that it had finished stay in the survey.</small></p>${status}</section>`;
}

function LastAudit({ plan, job }) {
  if (isRunning(job)) {
    return html`<section><${Progress} job=${job} />
      <p>You can review meanwhile, or close this tab. If you stop it, the stretches of road that are finished are kept.</p></section>`;
  }
  if (!plan.is_finished) return isUnfinished(plan) && html`<${UnfinishedAudit} key=${job?.number} plan=${plan} job=${job} />`;
  return html`<section id="last-audit"><h2>The audit of ${baseName(plan.folder)} has finished</h2>
    <p>${listOf(...Object.entries(board.changes).map(([what, keys]) => `${figure(keys.length)} ${what}`)) || (board.assets.length ? "Nothing has changed" : "No posts, poles or signs were found")}.
      ${plan.skipped_km > 0 && ` ${distance(1000 * plan.skipped_km)} lay off the route, and were skipped.`}</p>
    ${job?.notes.filter((note) => !/^(Reading|At this pace) /.test(note)).map((note) => html`<small>${note}</small>`)}
    <${LeftOut} drives=${plan.left_out} />
    <p class="row"><a class="button primary" href=${afresh("assets")}>Review</a><a class="button" href=${afresh("overview")}>Overview</a></p></section>`;
}

const DriveWork = preact.createContext();

host.DriveTools = ({ drive }) => {
  const { run, isBusy } = preactHooks.useContext(DriveWork);
  const rename = async () => {
    const name = await askText(`Rename ${drive}`, drive, { required: true });
    if (name && name !== drive) run(async (job) => (await job("drives", { remove: [], rename: { [drive]: name } }), `${drive} is now ${name}.`));
  };
  const remove = async () => {
    let losses;
    await run(async (job) => { losses = await job("removal", { remove: [drive] }); });
    if (!losses || !await ask(`Remove ${drive}?`, html`<ul>${losses.map((line) => html`<li>${line}</li>`)}</ul><p>This cannot be undone.</p>`, "Remove it")) return;
    run(async (job) => `${drive} is removed, and ${counted((await job("drives", { remove: [drive], rename: {} })).length, "asset")} with it.`);
  };
  return html`<div class="tools"><button disabled=${isBusy} aria-label="Rename ${drive}" onClick=${rename}>Rename</button><button disabled=${isBusy} aria-label="Remove ${drive}" onClick=${remove}>Remove</button></div>`;
};

async function checkSurvey(job) {
  const { count, problems } = await job("check", {});
  if (!count) return "The survey is sound.";
  throw new Error(`Missing or damaged: ${counted(count, "file")}. ${problems.join(" ")}`);
}

function Auditing() {
  const { audit, jobs } = link.pulse, work = useWork();
  return html`<div class="sheet">
    ${audit && html`<${LastAudit} plan=${audit} job=${jobs.audit} />`}
    ${!isRunning(jobs.audit) && !isUnfinished(audit) && html`<${NewDrives} />`}
    <section><h2>In the survey</h2>${work.status}
      <${DriveWork.Provider} value=${work}><${DriveTable} /><//>
      ${board.drives.length > 0 && html`<p class="row">
        <button disabled=${work.isBusy} onClick=${async () => await askWhether("Free disk space?", "Only each road's latest three drives keep their frames. Every verdict, correction and evidence picture stays.", "Free it")
          && work.run(async (job) => `Freed ${figure(Math.round(await job("prune", {}) / 1e6))} MB.`)}>Free disk space</button>
        <button disabled=${work.isBusy} title="Applies today's rules to the stored evidence" onClick=${() => work.run(async (job) => (await job("decide", {}), "Every verdict has been decided again."))}>Decide again</button>
        <button disabled=${work.isBusy} title="Looks for missing and damaged files" onClick=${() => work.run(checkSurvey)}>Check the survey</button>
        <button disabled=${work.isBusy} onClick=${async () => {
          const directory = await choosePath("Choose a folder for the backup");
          if (directory) work.run(async (job) => `The backup is ${await job("backup", { directory })}.`);
        }}>Back up…</button></p>`}
    </section>
  </div>`;
}

host.NoDrives = () => html`<div class="sheet narrow"><section><h2>This survey has no drives yet</h2>
  <p>If you have the route and the register, give them first: findings then come by road, kilometre and the client's own ids.</p>
  <p class="row"><a class="button primary" href=${afresh("drives")}>Add drives</a><a class="button" href=${afresh("paperwork")}>Give a route or a register</a></p></section></div>`;
