// Closing a month, and getting its package again.
"use strict";

// Every month that has ended since the first dated pass, the latest first.
function listEndedMonths() {
  const [first] = board.passes.map(([, day]) => day?.slice(0, 7)).filter(Boolean).sort(), now = new Date(), months = [];
  for (let offset = 1; first; offset++) {
    const month = new Date(Date.UTC(now.getFullYear(), now.getMonth() - offset)).toISOString().slice(0, 7);
    if (month < first) break;
    months.push(month);
  }
  return months;
}

function Closing({ onClosed }) {
  const [closedMonths, setClosedMonths] = useState(null), [selectedMonth, setSelectedMonth] = useState(""), { run, status, isBusy } = useWork();
  const loadClosedMonths = () => request("closed-months").then(setClosedMonths), months = listEndedMonths();
  useEffect(() => { loadClosedMonths().catch(() => {}); }, []);
  if (!closedMonths || !months.length) return null;
  const month = selectedMonth || months[0], isClosed = closedMonths.includes(month);
  const submit = async (event) => {
    event.preventDefault();
    const warning = "Its figures are then final, and this cannot be undone. A later correction shows as an adjustment in the open month.";
    if (!isClosed && !await askWhether(`Close ${month}?`, warning, "Close it")) return;
    run(async (job) => {
      const result = await job("close", { month });
      await Promise.all([loadClosedMonths(), onClosed()]);
      return `${result.file} has ${counted(result.defect_count, "defect")} and ${counted(result.adjustment_count, "adjustment")}.`;
    });
  };
  return html`<section><h2>Close a month</h2><small>It freezes the month's figures for all roads, and writes the client's package.</small>
    <form onSubmit=${submit}>
      <div class="fields"><${Field} label="Period to close"><${Choice} value=${month} choose=${setSelectedMonth}
        options=${months.map((each) => [each, closedMonths.includes(each) ? `${each}, closed` : each])} /><//></div>
      <p><button disabled=${isBusy}>${isClosed ? "Write its package again" : "Close the month…"}</button></p>
    </form>${status}</section>`;
}
