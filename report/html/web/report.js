// The report page. A run's charts are made when it is first opened, so a page of many runs loads at once.

const runs = [...document.querySelectorAll(".run")];

function showCharts(details, { grid, timeline, modelled }) {
  const [gridPlace, timelinePlace, modelledPlace] = [".grid", ".timeline", ".modelled-timeline"].map((name) =>
    details.querySelector(`${name}:empty`),
  );
  if (gridPlace) showGrid(gridPlace, grid);
  if (timelinePlace) showLanes(timelinePlace, timeline);
  if (modelledPlace) showLanes(modelledPlace, modelled);
}

/** The page's own links name a run by its id, and a graph page's link back by its folder. */
function openLinkedRun(hash) {
  const details = runs.find((run) => [`#${run.id}`, `#folder/${run.dataset.folder}`].includes(hash));
  if (!details) return;
  details.open = true;
  details.scrollIntoView();
}

/** Kept in the history, so that Back finds the runs as they were left. */
function rememberOpenRuns() {
  history.replaceState({ open: runs.filter((run) => run.open).map((run) => run.id) }, "");
}

if (history.state?.open) runs.forEach((run) => (run.open = history.state.open.includes(run.id)));
else openLinkedRun(location.hash);
runs.forEach((details, index) => {
  const show = () => details.open && showCharts(details, pageData[index]);
  details.addEventListener("toggle", show);
  show();
});
// A link to the present address changes nothing by itself.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", () => openLinkedRun(link.hash));
}
addEventListener("hashchange", () => openLinkedRun(location.hash));
addEventListener("click", (event) => event.target.closest("a") && rememberOpenRuns());
