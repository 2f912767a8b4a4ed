// Asking the server, and keeping up with what it and the other tabs do.
"use strict";

const PULSE_MS = 1000, FOLLOW_MS = 200;
// `stamp` names the board that this tab has read, and `after` the last correction that it has heard of.
const link = { pulse: null, stamp: null, after: "", isLost: false, isCatchingUp: false };
const followedJobs = new Set();
const pause = (ms) => new Promise((resolve) => { setTimeout(resolve, ms); });

// What a tab shows may be of a survey that another has closed, so each request says which it means.
async function request(path, body, opening = board?.survey ?? link.pulse?.opening) {
  const headers = { "Content-Type": "application/json", ...(opening && { "X-Opening": opening }) };
  const response = await fetch(`api/${path}`, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers }).catch(() => {
    throw new Error("wayside has ended, so nothing more is saved. Start it again.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(typeof answer.detail === "string" ? answer.detail : response.status === 422 ? "A value is not as it should be." : "That could not be done.");
  return answer;
}

function hear(news) {
  patchBoard(news);
  link.after = news.after;
  return news;
}

const change = async (path, body) => hear(await request(`${path}?after=${link.after}`, body));

async function catchUp() {
  const { opening, stamp, after } = link.pulse;
  if (board && board.survey !== opening) board = null;
  if (stamp && (!board || stamp !== link.stamp)) {
    const answer = await request("board");
    readBoard(answer.board, opening);
    link.stamp = answer.stamp;
    hear(answer.news);
    await openSheet(true);
  } else if (board && after > link.after) {
    const { rows, gone } = hear(await request(`news?after=${link.after}`));
    if ([...rows.map(([key]) => key), ...gone].includes(sheet.asset?.key)) await openSheet(true);
  }
}

async function takePulse() {
  const pulse = await request("pulse", null, "").catch(() => null), isSame = JSON.stringify([pulse, !pulse]) === JSON.stringify([link.pulse, link.isLost]);
  Object.assign(link, { pulse: pulse ?? link.pulse, isLost: !pulse });
  if (pulse) reportUnreadJobs(pulse.jobs).catch(() => {});
  const isBehind = pulse && (board ? board.survey !== pulse.opening || pulse.stamp !== link.stamp || pulse.after > link.after : pulse.stamp);
  if (isBehind && !link.isCatchingUp) {
    link.isCatchingUp = true;
    await inTurn(catchUp);
    link.isCatchingUp = false;
  } else if (!isSame) redraw();
}

// Gives its result. `onProgress` gets the job as it goes.
async function runJob(name, body, onProgress) {
  const number = await request(`jobs/${name}`, body);
  followedJobs.add(number);
  for (;;) {
    const job = await request(`jobs/${number}`);
    onProgress(job);
    if (job.state !== "running") {
      await takePulse();
      if (job.state !== "done") throw new Error(job.error || "Stopped.");
      return job.result;
    }
    await pause(FOLLOW_MS);
  }
}
