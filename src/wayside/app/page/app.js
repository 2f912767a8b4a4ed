// The app: the report's screens, with those that change the survey.
"use strict";

const WORTH_SHOWING = ["audit", "demo", "decide", "drives", "prune", "backup", "paperwork", "done", "close"];
let hasQuit = false;

async function quit() {
  const isBusy = WORTH_SHOWING.some((name) => isRunning(link.pulse.jobs[name]));
  if (!await confirmStopAdding()) return;
  if (isBusy && !await askWhether("Quit while work is under way?", "It is stopped. An audit can go on the next time, from its last finished stretch.", "Quit")) return;
  await request("quit", {}, "").then(() => { hasQuit = true; }, (error) => say(error.message, true));
  redraw();
}

// It lies in the header, so that nothing moves when it comes and goes.
function Aside() {
  const { jobs, folder } = link.pulse, job = WORTH_SHOWING.map((name) => jobs[name]).find(isRunning), step = job?.steps.find((each) => each.in_km) ?? job?.steps.at(-1);
  return html`${job && board && html`<a class="button busy" href=${afresh("drives")}>${JOBS[job.name]}${step && html`<span>: ${stepInWords(step)}</span>`}</a>`}
    ${folder && view.screen !== "start" && html`<a class="button" href=${afresh("start")}>Surveys</a>`}<button onClick=${quit}>Quit</button>`;
}

function Banner() {
  const { jobs, audit } = link.pulse, { writing } = jobs, text = link.isLost ? "wayside has ended, so nothing more is saved. Start it again."
    : board && writing?.state === "failed" && `Your corrections are saved, but the tables are behind. ${writing.error}`;
  if (text) return html`<p class="banner failed" role="alert">${text}</p>`;
  const edited = link.pulse.edited_copies ?? [];
  if (edited.length) {
    return html`<p class="banner">A table that was edited outside wayside has been written again. The edits are kept in the survey's folder <b>edited</b>: ${edited.join(", ")}. Move or delete ${edited.length > 1 ? "them" : "it"} to clear this message.</p>`;
  }
  if (view.screen === "overview" && isUnfinished(audit) && !isRunning(jobs.audit)) {
    return html`<p class="banner">The last audit has not finished, so these findings are not complete. <a href=${afresh("drives")}>Go on with it, or dismiss it</a></p>`;
  }
  return link.pulse.location_warning && html`<p class="banner">${link.pulse.location_warning}</p>`;
}

host.screens = { overview: host.screens.overview, assets: host.screens.assets, clutter: ["Clutter", ClutterGrid], ...host.screens };
Object.assign(host.screens, { drives: ["Drives", Auditing], paperwork: ["Paperwork", Paperwork], export: ["Export", Exports] });
Object.assign(host, {
  usualList: "news",
  Root() {
    if (hasQuit) return html`<main><${Empty}>wayside has ended, and everything is saved. You can close this tab.<//></main>`;
    if (!link.pulse) return link.isLost && html`<main><${Empty}>wayside does not answer. Start it again.<//></main>`;
    const { folder, first_screen: first } = link.pulse;
    if (view.screen !== "start" && !Object.hasOwn(host.screens, view.screen ?? "")) view.screen = first;
    const Shown = !folder || view.screen === "start" ? Start : board ? Screen : Opening;
    return html`<${Frame} name=${folder ? baseName(folder) : "wayside"} aside=${html`<${Aside} />`} banner=${html`<${Notices} /><${Banner} />`}><${Shown} /><//>
      ${dialogs.map((dialog) => html`<${Dialog} key=${dialog.title} dialog=${dialog} />`)}`;
  },
});

addEventListener("visibilitychange", takePulse);
(async () => {
  while (!hasQuit) await Promise.all([takePulse(), pause(PULSE_MS)]);
})();
