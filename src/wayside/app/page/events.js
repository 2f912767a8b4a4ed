// Events from outside the camera: the forms that record them, and their list.
"use strict";

JOBS.event = "Recording the event";
const PHOTO_SUFFIXES = [".jpg", ".jpeg", ".png", ".heic", ".heif"];
const Input = ({ label, ...attributes }) => html`<${Field} label=${label}><input ...${attributes} /><//>`;

// Runs `submit(job, values)`. If the server queries a date, the user is asked, and it is run again with `confirm`.
function EventForm({ title, description, submit, action, onSaved, children }) {
  const { run, status, isBusy } = useWork();
  const handleSubmit = (event) => {
    const form = event.target, values = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
    event.preventDefault();
    run(async (job) => {
      const message = await submit(confirmDistantDates(job), values);
      if (message) form.reset();
      await onSaved();
      return message;
    });
  };
  return html`<details><summary>${title}</summary><p>${description}</p>
    <form aria-label=${title} onSubmit=${handleSubmit}><div class="fields">${children}</div><p><button disabled=${isBusy}>${action}</button></p></form>${status}</details>`;
}

// Returns a function like `job` that asks the user about a queried date. See CONFIRM_REMEDY in dates.py.
const confirmDistantDates = (job) => (name, body) => job(name, body).catch(async (error) => {
  const [, cause] = error.message.match(/^(.*) Correct the date or, if it is right/s) ?? [];
  if (!cause) throw error;
  if (!await askWhether("Is this date right?", cause, "It is right")) throw new Error(`${cause} Nothing was recorded.`);
  return job(name, { ...body, confirm: true });
});

async function submitFaultList(job) {
  const file = await choosePath("Choose the list of faults", { suffixes: TABLES });
  return file && `${counted((await job("faults", { file })).length, "defect")} reported.`;
}

async function submitPhoto(job, values) {
  const file = await choosePath("Choose the photo", { suffixes: PHOTO_SUFFIXES });
  if (file) await job("photo", { ...values, file });
  return file && "The photo is blurred and attached.";
}

function Events() {
  const [events, setEvents] = useState([]), { run, status, isBusy } = useWork();
  const loadEvents = () => request("events").then(setEvents, (error) => say(error.message, true));
  useLayoutEffect(() => { loadEvents(); }, [link.stamp]);
  const withdrawEvent = async ({ number, kind, subject }) => {
    if (!await askWhether(`Withdraw event ${number}?`, `The ${kind} for ${subject} no longer counts.`, "Withdraw")) return;
    run(async (job) => {
      await job("withdrawal", { number });
      await loadEvents();
      return `Event ${number} is withdrawn.`;
    });
  };
  const createSubmit = (name, message) => async (job, values) => (await job(name, values), message);
  return html`<section aria-label="Events"><h2>Events</h2>
    <${EventForm} title="A reported fault" action="Record the fault" onSaved=${loadEvents}
      description="From the client, the police, or a crew that found it and may have repaired it. The deadline runs from the day on which it was found."
      submit=${async (job, values) => `It is defect ${await job("fault", values)}.`}>
      <${Input} label="Asset or register id" name="id" required />
      <${Field} label="Reported fault"><select name="fault">${FAULTS.map((fault) => html`<option>${fault}</option>`)}</select><//>
      <${Input} label="Found" name="found" type="date" required /><${Input} label="Repaired, if it is" name="done" type="date" />
      <${Input} label="Reported by" name="reporter" /><${Input} label="Remark" name="remark" /><//>
    <${EventForm} title="A list of reported faults" action="Choose the list of faults…" onSaved=${loadEvents} submit=${submitFaultList}
      description="A table with the columns id, fault and found. It may also have done, reporter and remark." />
    <${EventForm} title="A stopped clock" action="Stop the clock" onSaved=${loadEvents} submit=${createSubmit("clock-stop", "The clock is stopped.")}
      description="These days count towards no deadline. It applies to one asset, to a road, or else to the whole survey.">
      <${Input} label="First day" name="first_day" type="date" required /><${Input} label="Last day" name="last_day" type="date" required />
      <${Input} label="Reason" name="reason" required /><${Input} label="Only for the id" name="id" /><${Input} label="Only on the road" name="road" />
      <${Input} label="From km" name="from_km" type="number" step="any" /><${Input} label="To km" name="to_km" type="number" step="any" /><//>
    <${EventForm} title="Holidays" action="Set the holidays" onSaved=${loadEvents}
      description="For deadlines in working days: a region's public holidays, or one further day off."
      submit=${(job, { day, ...values }) => createSubmit("holidays", "The holidays are set.")(job, { ...values, days: day ? [day] : [] })}>
      <${Input} label="Region" name="region" placeholder="ES-AN" /><${Input} label="The region applies from" name="valid_from" type="date" />
      <${Input} label="A further day off" name="day" type="date" /><//>
    <${EventForm} title="A crew's photo" action="Choose the photo…" onSaved=${loadEvents} submit=${submitPhoto}
      description="It is stored with people and vehicles blurred, and without its metadata.">
      <${Input} label="Defect, asset or register id" name="id" required /><${Input} label="Taken" name="day" type="date" required /><${Input} label="Caption" name="remark" /><//>
    ${status}
    ${events.length > 0 && html`<${Table} label="Recorded events" columns=${["Event", "Kind", "Date", "For", "Details", "State"]} rows=${events.toReversed().map((event) => [
      event.number, event.kind, [event.day, event.last_day].filter(Boolean).join(" to "), event.subject, event.details,
      event.withdrawn ? `withdrawn on ${event.withdrawn}` : html`<button disabled=${isBusy} aria-label=${`Withdraw event ${event.number}`} onClick=${() => withdrawEvent(event)}>Withdraw</button>`,
    ])} />`}
  </section>`;
}
