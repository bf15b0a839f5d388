// Paints the part of the timeline that is in sight.

const kLevelHeight = 16;
const kMostLevels = 24;
const kMostMessageLines = 300;

class TimelinePainter {
  constructor(timeline, regions) {
    Object.assign(this, { timeline, regions, times: new Float64Array(regions.length) });
    this.hasThreads = timeline.threads.some((thread) => thread.thread > 0);
    this.arrange(false);
  }

  /** Sets `tops`: where each thread's row starts, and where the last one ends. */
  arrange(showsStacks) {
    const { threads } = this.timeline;
    const plainHeight = clamp(Math.floor(520 / threads.length), 4, 36);
    this.showsStacks = showsStacks;
    this.tops = [0];
    for (const thread of threads) {
      this.tops.push(
        this.tops.at(-1) + (showsStacks ? this.lanesIn(thread).length * kLevelHeight + 8 : plainHeight),
      );
    }
  }

  lanesIn(thread) {
    const { innermost, levels } = lanesOf(this.timeline, thread);
    return this.showsStacks ? levels.slice(0, kMostLevels) : [innermost];
  }

  rowAt(y) {
    return clamp(firstIndex(this.tops.length, (row) => this.tops[row] > y) - 1, 0, this.tops.length - 2);
  }

  /** `view` has `from`, `to`, `width`, `height` and `scroll`. Returns the regions seen, the widest first. */
  paintRows(context, view) {
    const pixelsOf = new Map();
    const faint = themeColour("faint");
    for (let row = this.rowAt(view.scroll); row <= this.rowAt(view.scroll + view.height); ++row) {
      const thread = this.timeline.threads[row];
      const top = kAxisHeight + this.tops[row] - view.scroll;
      const room = this.tops[row + 1] - this.tops[row];
      const height = this.showsStacks ? kLevelHeight - 1 : room - Math.floor(room / 5);
      context.fillStyle = faint;
      if (this.showsStacks || row % roundStep(16 / room) === 0) {
        paintRowLabel(
          context,
          `rank ${thread.rank}${this.hasThreads ? `.${thread.thread}` : ""}`,
          top + Math.max(height / 2, 5),
        );
      }
      context.textAlign = "left";
      this.lanesIn(thread).forEach((lane, level) =>
        forEachPixelRun(lane, view.from, view.to, view.width, this.times, (first, end, region) => {
          pixelsOf.set(region, (pixelsOf.get(region) ?? 0) + end - first);
          paintSpan(
            context,
            this.regions[region],
            kGutter + first,
            top + level * kLevelHeight,
            end - first,
            height,
          );
        }),
      );
    }
    return [...pixelsOf].sort((a, b) => b[1] - a[1]).map(([region]) => this.regions[region]);
  }

  /** A message is [sender's row, time, receiver's row, time, bytes]. Returns those in sight, and those drawn. */
  paintMessages(context, view) {
    const [firstRow, lastRow] = [this.rowAt(view.scroll), this.rowAt(view.scroll + view.height)];
    const inSight = this.timeline.messages.filter(
      ([sender, sent, receiver, received]) =>
        received >= view.from &&
        sent <= view.to &&
        Math.max(sender, receiver) >= firstRow &&
        Math.min(sender, receiver) <= lastRow,
    );
    // A fixed stride could fall in step with the program's pattern, and show one pair of ranks only.
    const drawn = inSight.filter(
      (_, index) => (index * 0.6180339887) % 1 < kMostMessageLines / inSight.length,
    );
    const x = (time) => kGutter + ((time - view.from) / (view.to - view.from)) * view.width;
    const y = (row) =>
      kAxisHeight - view.scroll + this.tops[row] + 0.4 * (this.tops[row + 1] - this.tops[row]);
    context.save();
    context.beginPath();
    context.rect(kGutter, kAxisHeight, view.width, view.height);
    context.clip();
    context.strokeStyle = context.fillStyle = themeColour("text");
    context.globalAlpha = drawn.length > 100 ? 0.35 : 0.85;
    context.beginPath();
    for (const [sender, sent, receiver, received] of drawn) {
      context.moveTo(x(sent), y(sender));
      context.lineTo(x(received), y(receiver));
      context.fillRect(x(received) - 1.5, y(receiver) - 1.5, 3, 3);
    }
    context.stroke();
    context.restore();
    return { inSight, drawn };
  }
}

function paintSpan(context, { name, colour }, x, y, width, height) {
  context.fillStyle = colour;
  context.fillRect(x, y, width, height);
  const letters = Math.floor((width - 8) / 6.6);
  if (height < 13 || letters < Math.min(5, name.length)) return;
  context.fillStyle = "#10151c";
  context.fillText(
    name.length > letters ? `${name.slice(0, letters - 1)}…` : name,
    x + 4,
    y + height / 2 + 0.5,
    width - 6,
  );
}
