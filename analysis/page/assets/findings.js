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

function findingItem({ text, remedy, source, seconds }) {
  return element(
    "li",
    {},
    element("div.saving", {}, seconds > 0 && [timeText(seconds * 1e9), element("small", {}, "at stake")]),
    element(
      "div",
      {},
      paragraph("", text),
      (source || remedy) &&
        paragraph("hint", source && [element("code", {}, source), remedy && " · "], remedy),
    ),
  );
}

function efficiencyTiles(efficiency) {
  const names = {
    parallel: "Parallel",
    load_balance: "Load balance",
    communication: "Communication",
    serialisation: "Serialisation",
    transfer: "Transfer",
  };
  const tiles = Object.entries(names)
    .filter(([key]) => typeof efficiency?.[key] === "number")
    .map(([key, name]) =>
      element("div.tile", {}, name, element("b", {}, shareText(efficiency[key])), meter(efficiency[key])),
    );
  return tiles.length > 0 && [element("h3", {}, "Efficiency"), element("div.tiles", {}, tiles)];
}

/** The largest few. Each leads to its call path in the profile, under the metric with this key. */
function callPathTable(title, entries, metric, profile) {
  if (!entries?.length) return null;
  const hasRanks = "rank" in entries[0];
  const rows = entries.slice(0, 3).map(({ callpath, rank, seconds }) => {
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

function showFindings(section, analysis, summary, profile) {
  const lacks = analysis.needs_exact_timing ?? [];
  const list =
    analysis.findings?.length > 0
      ? element("ol.findings", {}, analysis.findings.map(findingItem))
      : analysis.findings &&
        paragraph(
          "",
          lacks.length > 0 ? "Nothing stands out in what this file holds." : "Nothing stands out.",
        );
  section.append(
    element(
      "div.pair",
      {},
      element(
        "div",
        {},
        list,
        paragraph("summary", summary.join(" ")),
        lacks.map((sentence) => paragraph("needs", sentence)),
      ),
      element(
        "div",
        {},
        efficiencyTiles(analysis.efficiency),
        callPathTable("Causes of waiting", analysis.causes, "delay", profile),
        callPathTable("Critical path", analysis.critical_path, "critical_path", profile),
      ),
    ),
  );
}
