// Shows each view that the run has the data for, and for the others what they need.

function showPage(data) {
  const { run, regions } = data;
  giveColours(regions);
  showRun(document.getElementById("run"), run);
  const views = {};
  const show = (id, content, make) => {
    const section = document.getElementById(id);
    for (const note of content.notes ?? []) section.append(paragraph("note", note));
    if (content.needs) section.append(paragraph("needs", content.needs));
    else views[id] = make(section, content);
  };
  show("profile", data.profile, (section, profile) => new ProfileView(section, profile, regions));
  show("findings", data.analysis, (section, analysis) =>
    showFindings(section, analysis, run.summary, views.profile),
  );
  show("flame", { needs: data.profile.needs }, (section) => new FlameView(section, views.profile));
  show("heat", data.heat, (section, heat) => showHeatMap(section, heat, views));
  show("timeline", data.timeline, (section, timeline) => new TimelineView(section, timeline, regions, run));
  show("effort", data.effort, showEffort);
  show("matrix", data.matrix, (section, matrix) => showMatrix(section, matrix, run));
  show("loops", data.loops, showLoops);
  // The first frame learns the widths, and the second has the canvases.
  requestAnimationFrame(() => requestAnimationFrame(() => (document.body.dataset.ready = performance.now())));
}

showPage(JSON.parse(document.getElementById("data").textContent));
