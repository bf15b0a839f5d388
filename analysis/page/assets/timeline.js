// The timeline's controls: zooming, moving and pointing.

class TimelineView {
  constructor(section, timeline, regions, run) {
    Object.assign(this, {
      section,
      timeline,
      regions,
      run,
      from: timeline.from,
      to: timeline.to,
      showsMessages: true,
    });
    this.painter = new TimelinePainter(timeline, regions);
    this.canvas = element("canvas", {});
    this.sheet = element("div", {}, this.canvas);
    this.scroller = element(
      "div.lanes",
      { tabindex: 0, role: "application", "aria-label": "Timeline", onscroll: () => this.paint() },
      this.sheet,
    );
    Object.assign(this, {
      readout: readout(),
      range: element("span.range", {}),
      legend: element("div.legend", {}),
      command: paragraph("hint"),
    });
    const option = (text, isOn, set) =>
      checkbox(text, isOn, (on) => {
        set(on);
        this.paint();
      });
    section.append(
      paragraph(
        "hint",
        "Drag to zoom in, with Shift to move; Ctrl and the wheel zoom too. Keys: + and − zoom, 0 shows all, " +
          "and the arrows move. A dot marks where a message arrives.",
      ),
      element(
        "div.tools",
        {},
        button("+", () => this.zoom(0.5), "Zoom in"),
        button("−", () => this.zoom(2), "Zoom out"),
        button("Show all", () => this.zoom(Infinity)),
        option("Messages", true, (on) => (this.showsMessages = on)),
        !timeline.bin && option("Call stacks", false, (on) => this.painter.arrange(on)),
        this.range,
      ),
      this.scroller,
      this.legend,
      this.readout,
      this.command,
    );
    this.listenToKeys();
    this.listenToPointer();
    keepPainted(this.canvas, () => this.paint());
    this.paint();
  }

  listenToKeys() {
    const move = (share) => () =>
      this.show(...[this.from, this.to].map((time) => time + share * (this.to - this.from)));
    const step = (by) => () => this.goToRow((this.row ?? -by) + by);
    onKeys(this.scroller, {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.zoom(Infinity),
      ArrowLeft: move(-0.1),
      ArrowRight: move(0.1),
      ArrowUp: step(-1),
      ArrowDown: step(1),
    });
  }

  listenToPointer() {
    const timeAt = (event) =>
      this.from + clamp((event.offsetX - kGutter) / this.width, 0, 1) * (this.to - this.from);
    this.canvas.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoom(1.3 ** clamp(event.deltaY / 50, -1, 1), timeAt(event));
      },
      { passive: false },
    );
    this.canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.canvas.setPointerCapture(event.pointerId);
      this.drag = { start: timeAt(event), end: timeAt(event), moves: event.shiftKey };
      this.row = undefined;
    });
    this.canvas.addEventListener("pointermove", (event) => {
      const time = timeAt(event);
      if (!this.drag)
        this.describe(this.painter.rowAt(event.offsetY - kAxisHeight + this.scroller.scrollTop), time);
      else if (this.drag.moves)
        this.show(this.from + this.drag.start - time, this.to + this.drag.start - time);
      else this.setDrag({ ...this.drag, end: time });
    });
    this.canvas.addEventListener("pointercancel", () => this.setDrag(null));
    this.canvas.addEventListener("pointerup", () => {
      const { start, end } = this.drag ?? {};
      this.setDrag(null);
      const pixels = (Math.abs(end - start) / (this.to - this.from)) * this.width;
      if (pixels > 4) this.show(Math.min(start, end), Math.max(start, end));
    });
  }

  setDrag(drag) {
    this.drag = drag;
    this.paint();
  }

  zoom(factor, fixed = (this.from + this.to) / 2) {
    if (factor === Infinity) this.show(this.timeline.from, this.timeline.to);
    else this.show(fixed - (fixed - this.from) * factor, fixed + (this.to - fixed) * factor);
  }

  show(from, to) {
    const { timeline } = this;
    const length = Math.min(Math.max(to - from, 20, 8 * timeline.bin), timeline.to - timeline.from);
    this.from = clamp((from + to - length) / 2, timeline.from, timeline.to - length);
    this.to = this.from + length;
    this.paint();
  }

  goToRow(row) {
    this.row = clamp(row, 0, this.timeline.threads.length - 1);
    const { tops } = this.painter;
    this.scroller.scrollTop = clamp(
      this.scroller.scrollTop,
      tops[this.row + 1] - this.height,
      tops[this.row],
    );
    this.paint();
  }

  reveal(rank, from, to) {
    const { threads } = this.timeline;
    this.show(from, to);
    this.goToRow(firstIndex(threads.length, (row) => threads[row].rank >= rank));
    this.section.scrollIntoView({ block: "nearest" });
    this.scroller.focus({ preventScroll: true });
  }

  describe(row, time) {
    const { timeline } = this;
    const thread = timeline.threads[row];
    const pixel = (this.to - this.from) / this.width;
    const isNear = (endRow, endTime) => endRow === row && Math.abs(endTime - time) <= 3 * pixel;
    const message = this.drawn.find((each) => isNear(each[0], each[1]) || isNear(each[2], each[3]));
    const place = `rank ${thread.rank}, thread ${thread.thread}, at ${instantText(time, pixel)}`;
    const calls = callsText(timeline, thread, time, this.regions);
    this.readout.textContent = `${place}: ${calls}${message ? ` · ${messageText(timeline, message)}` : ""}`;
  }

  paint() {
    const { from, to, painter, timeline } = this;
    this.sheet.style.height = `${kAxisHeight + painter.tops.at(-1)}px`;
    const width = (this.width = Math.max(1, this.canvas.clientWidth - kGutter - 1));
    const height = (this.height = this.scroller.clientHeight - kAxisHeight);
    const view = { from, to, width, height, scroll: this.scroller.scrollTop };
    const context = freshContext(this.canvas, kAxisHeight + height);
    const seen = painter.paintRows(context, view);
    const { inSight, drawn } = this.showsMessages
      ? painter.paintMessages(context, view)
      : { inSight: [], drawn: [] };
    this.drawn = drawn;
    context.clearRect(0, 0, kGutter + width + 1, kAxisHeight);
    paintTimeAxis(context, from, to, width);
    this.paintCursor(context, view);

    const step = (to - from) / 500;
    const lines = this.showsMessages ? ` · ${linesText(timeline, drawn.length, inSight.length)}` : "";
    this.range.textContent = `${instantText(from, step)} to ${instantText(to, step)}${lines}`;
    this.legend.replaceChildren(
      ...seen
        .slice(0, 12)
        .map(({ name, colour }) =>
          element("span", { title: name }, element("i", { style: { background: colour } }), name),
        ),
    );
    const isZoomed = to - from < timeline.to - timeline.from;
    this.command.replaceChildren(...(timeline.bin && isZoomed ? excerptAdvice(this.run, from, to) : []));
  }

  /** The span that is being dragged, or the keyboard's place. */
  paintCursor(context, { from, to, width, height, scroll }) {
    context.fillStyle = themeColour("accent");
    if (this.drag) {
      const [start, end] = [this.drag.start, this.drag.end].map(
        (time) => ((time - from) / (to - from)) * width,
      );
      context.globalAlpha = 0.3;
      context.fillRect(kGutter + start, kAxisHeight, end - start, height);
    } else if (this.row !== undefined) {
      const { tops } = this.painter;
      context.fillRect(
        kGutter + width / 2 - 1,
        kAxisHeight + tops[this.row] - scroll - 2,
        2,
        tops[this.row + 1] - tops[this.row] + 2,
      );
      this.describe(this.row, (from + to) / 2);
    }
  }
}
