// Showing the work that is under way.
"use strict";

const JOBS = {
  audit: "Auditing", demo: "Filming and auditing the demo", decide: "Deciding again", drives: "Changing the drives", prune: "Freeing disk space",
  paperwork: "Taking in the paperwork", done: "Reading the crew's list", export: "Exporting", close: "Closing the month", recordings: "Looking for recordings", preview: "Reading the file",
  writing: "Writing the tables and the report", removal: "Working out what would be deleted", check: "Checking the survey", backup: "Backing up",
};
const isRunning = (job) => job?.state === "running";
const duration = (seconds) => (seconds < 55 ? `${Math.max(Math.ceil(seconds / 5) * 5, 5)} s` : seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`);

function stepInWords({ done, total, left_s: left, in_km: inKm }) {
  const digits = total < 10 ? 2 : 1;
  return listOf(inKm ? `${done.toFixed(digits)} of ${total.toFixed(digits)} km` : `${Math.floor(100 * done / total)}%`, left !== null && `about ${duration(left)} left`);
}

function Progress({ job }) {
  const stop = () => request(`jobs/${job.number}/stop`, {}).then(takePulse, (error) => say(error.message, true));
  return html`<div class="progress">
    <div><b>${JOBS[job.name]}</b>
      ${job.steps.map((step) => html`<label>${step.name}: ${stepInWords(step)}<progress max=${step.total} value=${step.done} /></label>`)}
      ${!job.steps.length && html`<progress aria-label="Under way" />`}
      ${job.notes.map((note) => html`<small>${note}</small>`)}</div>
    ${job.name !== "writing" && html`<button onClick=${stop}>Stop</button>`}
  </div>`;
}

// The outcomes of work whose screen was left. Each shows on every screen until it is dismissed.
const notices = [];
// These jobs have no outcome that outlasts their screen, or show it themselves.
const UNREPORTED_JOBS = ["audit", "demo", "writing", "preview", "recordings"];

function Notices() {
  const dismiss = (notice) => {
    notices.splice(notices.indexOf(notice), 1);
    redraw();
  };
  return notices.map((notice) => html`<p class="banner outcome ${notice.error ? "failed" : "said"}" role="alert">
    <span>${JOBS[notice.name]}: ${[notice.error ?? notice.text, ...notice.warnings ?? []].join(" ")}</span><button onClick=${() => dismiss(notice)}>Dismiss</button></p>`);
}

// Reports the refusals and warnings of jobs whose tab was closed or reloaded.
async function reportUnreadJobs(jobs) {
  for (const { number, name, state, is_read: isRead } of Object.values(jobs)) {
    if (isRead || state === "running" || followedJobs.has(number) || UNREPORTED_JOBS.includes(name)) continue;
    followedJobs.add(number);
    const { error, result } = await request(`jobs/${number}`, null, "");
    if (error || result?.warnings?.length) notices.push({ name, error: error || null, text: "Done.", warnings: result?.warnings });
    redraw();
  }
}

// `run` takes a task, which is given a way to start jobs and may return a line to show, or `{ text, warnings }`. Only the latest counts.
function useWork() {
  const [state, setState] = useState({}), latest = useRef(0), isMounted = useRef(true);
  useLayoutEffect(() => () => { isMounted.current = false; }, []);
  const run = async (task) => {
    const own = ++latest.current, set = (next) => own === latest.current && setState(next);
    let name, outcome;
    set({ isBusy: true });
    try {
      const result = await task(async (path, body) => {
        const jobResult = await runJob(path, body, (job) => {
          ({ name } = job);
          set({ isBusy: true, job });
        });
        if (own !== latest.current) throw new Error("Overtaken.");
        return jobResult;
      });
      outcome = result?.text ? result : { text: result };
    } catch (error) {
      outcome = { error: error.message };
    }
    set(outcome);
    if (isMounted.current || !name || UNREPORTED_JOBS.includes(name) || !(outcome.error ?? outcome.text)) return;
    notices.push({ name, ...outcome });
    redraw();
  };
  const status = html`<div class="work">${isRunning(state.job) && html`<${Progress} job=${state.job} />`}
    <p role="status" class=${state.error ? "failed" : "said"}>${state.error ?? state.text}</p>
    ${state.warnings?.map((warning) => html`<p class="notice">${warning}</p>`)}</div>`;
  return { run, status, isBusy: Boolean(state.isBusy) };
}
