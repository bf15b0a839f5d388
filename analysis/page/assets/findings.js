// The top of the page: which run this is, and what the analysis has to say about it.

function showRun(header, run) {
  document.title = `${run.command || run.path} – Tracefold`;
  const facts = [
    counted(run.ranks, "rank"),
    run.threads > run.ranks && counted(run.threads, "thread"),
    timeText(run.time),
    run.events > 0 && counted(run.events, "event"),
    `from ${run.files.join(" and ")}`,
  ];
  header.append(
    element("h1", {}, run.command || run.path),
    paragraph("facts", facts.filter(Boolean).join(" · ")),
  );
  if (!run.complete)
    header.append(paragraph("warning", "The run is not complete, so figures may be missing."));
  for (const warning of run.warnings) header.append(paragraph("warning", `Warning: ${warning}`));
}

function findingItem({ problem, remedy, source, seconds, gain }) {
  const title = `About what a fix would save. Summed over the ranks, it is ${timeText(seconds * 1e9)}.`;
  return element(
    "li",
    {},
    element(
      "div.saving",
      { title },
      seconds > 0 && [timeText(gain * 1e9), element("small", {}, "to gain")],
    ),
    element(
      "div",
      {},
      paragraph("", problem),
      paragraph("hint", remedy, " ", source && element("code", {}, source)),
    ),
  );
}

function efficiencyTiles(factors) {
  const tiles = factors.map(({ name, share }) =>
    element("div.tile", {}, name, element("b", {}, shareText(share)), meter(share)),
  );
  return tiles.length > 0 && [element("h3", {}, "Efficiency"), element("div.tiles", {}, tiles)];
}

/** Each leads to its call path in the profile, under the metric with this key. */
function callPathTable(title, entries, metric, profile) {
  if (!entries?.length) return null;
  const hasRanks = "rank" in entries[0];
  const rows = entries.map(({ callpath, rank, seconds }) => {
    const onclick = () => profile.reveal(metric, callpath, rank);
    const link = element(
      "button.link",
      { onclick, title: callpath.join(" › ") },
      callpath.slice(-2).join(" › "),
    );
    return [link, hasRanks ? String(rank) : "", timeText(seconds * 1e9)];
  });
  return table([title, hasRanks ? "Rank" : "", "Time"], rows);
}

/** Without findings, the report's sentences take their place. */
function showFindings(section, analysis, summary, profile) {
  const hasFindings = analysis.findings.length > 0;
  const sentences = paragraph(hasFindings ? "hint" : "", [...analysis.summary, ...summary].join(" "));
  section.append(
    element(
      "div.pair",
      {},
      element(
        "div",
        {},
        hasFindings ? element("ol.findings", {}, analysis.findings.map(findingItem)) : sentences,
        analysis.lacks.map((sentence) => paragraph("needs", sentence)),
      ),
      element(
        "div",
        {},
        efficiencyTiles(analysis.efficiency),
        callPathTable("Causes of waiting", analysis.causes, "delay", profile),
        callPathTable("Critical path", analysis.critical_path, "critical_path", profile),
        hasFindings && sentences,
      ),
    ),
  );
}
