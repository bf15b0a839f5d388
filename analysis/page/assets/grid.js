// A field of coloured cells with a cursor, for the heat map and the matrix.

/**
 * What it shows has `rows`, `columns`, `height(width)`, `share(row, column)`, which is NaN for an empty cell,
 * `rowLabel(row)`, `paintAxis(context, width)`, `describe(row, column)` and `activate(row, column)`.
 */
class Grid {
  constructor(label) {
    this.readout = readout();
    this.canvas = element("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": label,
      onpointermove: (event) => this.pointAt(event),
      onclick: (event) => this.pointAt(event) && this.content.activate(...this.cursor),
    });
    const step = (down, right) => (event) => {
      const [row, column] = this.cursor ?? [-down, -right];
      const stride = event.shiftKey ? 10 : 1;
      this.moveTo(row + down * stride, column + right * stride);
    };
    onKeys(this.canvas, {
      ArrowUp: step(-1, 0),
      ArrowDown: step(1, 0),
      ArrowLeft: step(0, -1),
      ArrowRight: step(0, 1),
      Enter: () => this.cursor && this.content.activate(...this.cursor),
    });
    keepPainted(this.canvas, () => this.show(this.content));
  }

  show(content) {
    if (content !== this.content) {
      Object.assign(this, { content, cursor: null });
      this.readout.textContent = "";
    }
    const colourOf = heatColours();
    const image = new ImageData(content.columns, content.rows);
    for (let cell = 0; cell < content.rows * content.columns; ++cell) {
      const share = content.share(Math.floor(cell / content.columns), cell % content.columns);
      if (Number.isNaN(share)) continue;
      image.data.set(colourOf(share), 4 * cell);
      image.data[4 * cell + 3] = 255;
    }
    this.cells = element("canvas", { width: content.columns, height: content.rows });
    this.cells.getContext("2d").putImageData(image, 0, 0);
    this.paint();
  }

  pointAt({ offsetX, offsetY }) {
    if (offsetX < kGutter || offsetY < kAxisHeight) return false;
    this.moveTo(
      Math.floor(((offsetY - kAxisHeight) / this.height) * this.content.rows),
      Math.floor(((offsetX - kGutter) / this.width) * this.content.columns),
    );
    return true;
  }

  moveTo(row, column) {
    this.cursor = [clamp(row, 0, this.content.rows - 1), clamp(column, 0, this.content.columns - 1)];
    this.readout.textContent = this.content.describe(...this.cursor);
    this.paint();
  }

  paint() {
    const { rows, columns } = this.content;
    const width = (this.width = Math.max(1, this.canvas.clientWidth - kGutter - 1));
    const height = (this.height = this.content.height(width));
    const context = freshContext(this.canvas, kAxisHeight + height + 1);
    // Without smoothing, shrinking would drop whole cells.
    context.imageSmoothingEnabled = width < columns || height < rows;
    context.drawImage(this.cells, kGutter, kAxisHeight, width, height);
    context.fillStyle = themeColour("card");
    for (let row = 1; row < rows && height > 8 * rows; ++row) {
      context.fillRect(kGutter, Math.round(kAxisHeight + (row * height) / rows), width, 1);
    }
    for (let column = 1; column < columns && width > 8 * columns; ++column) {
      context.fillRect(Math.round(kGutter + (column * width) / columns), kAxisHeight, 1, height);
    }
    context.strokeStyle = themeColour("line");
    context.strokeRect(kGutter + 0.5, kAxisHeight + 0.5, width, height);
    context.fillStyle = themeColour("faint");
    for (let row = 0; row < rows; row += roundStep((16 * rows) / height)) {
      paintRowLabel(context, this.content.rowLabel(row), kAxisHeight + ((row + 0.5) * height) / rows);
    }
    this.content.paintAxis(context, width);
    if (!this.cursor) return;
    context.strokeStyle = themeColour("text");
    context.strokeRect(
      kGutter + (this.cursor[1] * width) / columns,
      kAxisHeight + (this.cursor[0] * height) / rows,
      width / columns,
      height / rows,
    );
  }
}

const heightOfRows = (rows) => Math.min(rows * clamp(Math.floor(400 / rows), 1, 26), 512);
const colourScale = (least, most) => [least, element("i", {}), most];
