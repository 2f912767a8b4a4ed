// What is around every screen.
"use strict";

Object.assign(host.screens, { overview: ["Overview", Overview], assets: ["Assets", Assets], map: ["Map", MapScreen], diagram: ["Diagram", Diagram], drives: ["Drives", Drives] });

// The filters go along from screen to screen.
function Frame({ name, aside, banner, children }) {
  const [title] = host.screens[view.screen] ?? [];
  useEffect(() => { document.title = listOf(title, name, name !== "wayside" && "wayside"); }, [title, name]);
  useLayoutEffect(() => { document.querySelector("nav [aria-current=page]")?.scrollIntoView({ inline: "nearest", block: "nearest" }); }, [title]);
  const isSaid = message.screen === view.screen && !host.hasMessageLine?.();
  return html`<header class="top">
      <h1>${name}</h1>
      ${board && html`<nav aria-label="Screens">${Object.entries(host.screens).map(([screen, [text]]) => html`
        <a href=${address({ ...NO_SCREEN_STATE, screen, show: getChosenList() })} aria-current=${screen === view.screen ? "page" : undefined}>${text}</a>`)}</nav>`}
      <div class="aside">${aside}</div>
    </header>
    <main class="at-${view.screen}">${banner}${children}
      <div class="toast" role="status">${isSaid && message.text && html`<p class=${message.failed ? "failed" : ""}>${message.text} <button onClick=${() => say("")}>OK</button></p>`}</div>
    </main>`;
}

function Screen() {
  addDefaultListToAddress();
  const [, Shown] = host.screens[view.screen];
  return html`<${Shown} key=${board.survey} />`;
}
