// Opening a survey, starting one, or trying the demo.
"use strict";

async function enter(how, body, screen) {
  await request(`surveys/${how}`, body, "");
  await takePulse();
  location.assign(afresh(screen));
}

function Start() {
  const [known, setKnown] = useState({ recent: [] }), [within, setWithin] = useState(null), [name, setName] = useState(""), { run, status } = useWork();
  useEffect(() => { request("surveys", null, "").then(setKnown, () => {}); }, []);
  const open = (folder) => folder && run(() => enter("open", { folder }, "overview")), place = within ?? known.usual;
  const start = (event) => {
    event.preventDefault();
    run(() => enter("start", { within: place, name }, "drives"));
  };
  return html`<div class="sheet narrow">
    <p class="lead">wayside maps the posts, poles and signs in your drive videos, and tells week after week which are missing. Nothing leaves this machine.</p>
    ${status}
    <section><h2>Open a survey</h2>
      ${known.recent.map(([own, folder]) => html`<button class="recent" onClick=${() => open(folder)}><b>${own}</b><small>${folder}</small></button>`)}
      <p><button onClick=${async () => open(await choosePath("Open a survey", { surveys: true }))}>Find a survey…</button></p>
    </section>
    <section><h2>Start a survey</h2>
      <p>A survey is the lasting record of your roads. Each week's drives are added to it.</p>
      <form class="row" onSubmit=${start}>
        <${Field} label="Name"><input required value=${name} onInput=${({ target }) => setName(target.value)} placeholder="Northern district" /><//>
        <button class="primary">Start</button>
      </form>
      <p class="row"><small>It is kept in ${place}</small><button onClick=${async () => setWithin(await choosePath("Keep the survey in") ?? within)}>Elsewhere…</button></p>
    </section>
    <section><h2>Try the demo</h2>
      <p>It films a simulated road on three days and audits it, in a minute or two.</p>
      <p><button onClick=${() => run(() => enter("demo", {}, "overview"))}>Try the demo</button></p>
    </section>
    <p><button onClick=${() => run(async () => `The shortcut is on the desktop: ${await request("shortcut", {}, "")}`)}>Put a shortcut on the desktop</button></p>
  </div>`;
}

// Until a survey has its board.
function Opening() {
  const jobs = Object.values(link.pulse.jobs), job = jobs.find(isRunning), ended = jobs.findLast((each) => each.state === "failed" || each.state === "stopped");
  return html`<div class="sheet narrow"><section><h2>Opening ${baseName(link.pulse.folder)}</h2>
    ${job ? html`<${Progress} job=${job} />` : ended ? html`<p class="failed">${ended.error || "Stopped."}</p><p><a href=${afresh("start")}>Back to the surveys</a></p>`
      : html`<progress aria-label="Under way" />`}
  </section></div>`;
}
