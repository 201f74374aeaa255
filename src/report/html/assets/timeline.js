// Draws the timelines that timeline.c describes. dygraphs is given numbers alone, never a name,
// since it would take a name for markup.
"use strict";
addEventListener("DOMContentLoaded", () => {
  const AXIS_WIDTH = 60;
  const PALE = 0.45;

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const style = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
  const pale = (colour, alpha) => colour + Math.round(255 * alpha).toString(16).padStart(2, "0");
  const digits = (value, count) => String(+value.toPrecision(count));
  const seconds = (value) => `${digits(Math.abs(value) < 1e-12 ? 0 : value, 14)} s`;
  const watts = (value) => {
    const [size, unit] = [[1e6, "MW"], [1e3, "kW"], [1, "W"], [1e-3, "mW"], [1e-6, "µW"]]
      .find(([least]) => Math.abs(value) >= least) ?? [1, "W"];
    return `${digits(value / size, 3)} ${unit}`;
  };
  const lasting = (s) => (s < 1e-3 ? `${digits(s * 1e6, 3)} µs` :
    s < 1 ? `${digits(s * 1e3, 3)} ms` : `${digits(s, 4)} s`);

  // The first point at or after a time.
  function find(times, time) {
    let low = 0;
    for (let high = times.length; low < high;) {
      const middle = (low + high) >> 1;
      if (times[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // The line's lowest and highest values between two times, in the order in which they come.
  function extremes({ time, power }, from, to) {
    let low = Infinity, high = -Infinity, rising = true;
    const take = (value) => {
      if (value < low) [low, rising] = [value, false];
      if (value > high) [high, rising] = [value, true];
    };
    const cross = (i, at) => {
      if (i === 0 || i === time.length || power[i] === null || power[i - 1] === null) return;
      take(power[i - 1] + (power[i] - power[i - 1]) * (at - time[i - 1]) / (time[i] - time[i - 1]));
    };
    let i = find(time, from);
    cross(i, from);
    for (; i < time.length && time[i] <= to; i++) if (power[i] !== null) take(power[i]);
    cross(i, to);
    return low > high ? [NaN, NaN] : rising ? [low, high] : [high, low];
  }

  // Two rows for each column of pixels, so that no spike falls between them. The rows at the very
  // ends tell dygraphs how far it may pan.
  function rowsOf(strands, [from, to], whole, columns) {
    const blank = strands.map(() => NaN);
    const step = (to - from) / columns;
    const rows = [[whole[0], ...blank]];
    for (let column = 0; column < columns; column++) {
      const start = from + column * step;
      const pairs = strands.map((strand) => extremes(strand, start, start + step));
      rows.push([start + 0.25 * step, ...pairs.map((pair) => pair[0])],
                [start + 0.75 * step, ...pairs.map((pair) => pair[1])]);
    }
    return [...rows, [whole[1], ...blank]];
  }

  class Timeline {
    constructor(element) {
      Object.assign(this, JSON.parse(element.querySelector("script").textContent));
      this.names = element.querySelector(".names").textContent.split("\n");
      this.range = this.view;
      this.plots = [];
      const legend = element.querySelector(".legend");
      legend.querySelectorAll("label").forEach((label, i) => {
        Object.assign(this.strands[i], { box: label.control, name: label.textContent });
      });
      legend.hidden = false;
      legend.onchange = () => this.build();
      this.stack = make("div");
      this.canvas = make("canvas", { className: "lanes", hidden: !this.lanes });
      this.tip = make("div", { className: "tip", hidden: true });
      element.querySelector("svg").replaceWith(this.stack, this.canvas, this.tools(), this.tip);
      this.listen(element);
      this.build();
    }

    tools() {
      const tools = make("div", { className: "tools" });
      const add = (textContent, onclick) => tools.appendChild(make("button", { textContent, onclick }));
      add("Zoom in", () => this.zoom(0.5));
      add("Zoom out", () => this.zoom(2));
      add("Show all", () => this.show(this.view));
      const split = add("One plot each", () => {
        this.split = !this.split;
        split.textContent = this.split ? "One plot for all" : "One plot each";
        this.build();
      });
      split.hidden = this.strands.filter((strand) => !strand.raw).length < 2;
      tools.append(make("span", {
        className: "hint",
        textContent: "Drag to zoom, shift-drag to pan, double-click to show all. " +
          (this.lanes ? "Click a region to zoom to it." : ""),
      }));
      return tools;
    }

    listen(element) {
      this.stack.ondblclick = () => this.show(this.view);
      this.stack.onmousemove = (event) => this.tell(event, this.powerAt(event));
      this.canvas.onmousemove = (event) => this.point(event);
      this.stack.onmouseleave = this.canvas.onmouseleave = () => this.point(null);
      this.canvas.onclick = (event) => {
        const [start, end] = this.barAt(event) || this.range;
        if (end > start) this.show([start - (end - start) / 20, end + (end - start) / 20]);
      };
      element.addEventListener("wheel", (event) => {
        if (!event.ctrlKey || !this.plots.length) return;
        event.preventDefault();
        this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.timeAt(event));
      }, { passive: false });
      addEventListener("themechange", () => this.build());
      addEventListener("resize", () => this.later(this.range));
    }

    // A raw line is followed by its corrected one, and the two stay together.
    groups() {
      const groups = [[]];
      for (const strand of this.strands) {
        if (strand.box.checked) groups[groups.length - 1].unshift(strand);
        if (this.split && !strand.raw) groups.push([]);
      }
      return groups.filter((group) => group.length);
    }

    build() {
      this.plots.forEach(({ graph }) => graph.destroy());
      this.stack.textContent = "";
      const groups = this.groups();
      this.plots = [];
      this.plots = (groups.length ? groups : [[{ time: [], power: [], colour: 8 }]]).map((strands) => {
        const plot = make("div", { className: groups.length > 1 ? "plot low" : "plot" });
        if (groups.length > 1) this.stack.append(make("h3", { textContent: strands[0].name }));
        this.stack.append(plot);
        const rows = rowsOf(strands, this.range, this.view, 1);
        return { strands, graph: new Dygraph(plot, rows, this.options(strands)) };
      });
      this.show(this.range);
    }

    options(strands) {
      const series = {};
      strands.forEach(({ colour, raw, time }, i) => {
        const color = pale(style(`--c${colour}`), raw ? PALE : 1);
        series[i] = { color, strokeWidth: time.length > 5000 ? 1 : 1.5 };
      });
      return {
        labels: ["time", ...strands.map((_, i) => String(i))],
        series,
        legend: "never",
        includeZero: true,
        highlightCircleSize: 0,
        drawGapEdgePoints: false,
        rightGap: 16,
        gridLineColor: style("--rule"),
        gridLineWidth: 1,
        axisLineColor: style("--faint"),
        axisLabelFontSize: 12,
        axes: {
          x: { axisLabelFormatter: seconds, axisLabelWidth: 2 * AXIS_WIDTH, pixelsPerLabel: 100 },
          y: { axisLabelFormatter: watts, axisLabelWidth: AXIS_WIDTH, pixelsPerLabel: 36 },
        },
        underlayCallback: (context, area, graph) => this.shade(context, area, graph),
        drawCallback: (graph) => {
          const range = graph.xAxisRange();
          if (this.plots.length && !this.drawing && range.join() !== this.range.join()) this.later(range);
        },
      };
    }

    later(range) {
      cancelAnimationFrame(this.waiting);
      this.waiting = requestAnimationFrame(() => this.show(range));
    }

    zoom(factor, centre = (this.range[0] + this.range[1]) / 2) {
      this.show(this.range.map((end) => centre + (end - centre) * factor));
    }

    show([from, to]) {
      const [first, last] = this.view;
      const least = 1e-11 * Math.max(Math.abs(first), Math.abs(last), 1e3);
      const length = Math.min(Math.max(to - from, least), last - first);
      from = Math.max(first, Math.min(from, last - length));
      this.range = [from, Math.min(last, from + length)];
      this.drawing = true;
      for (const { strands, graph } of this.plots) {
        const columns = Math.max(1, Math.round(graph.getArea().w));
        graph.updateOptions({ file: rowsOf(strands, this.range, this.view, columns), dateWindow: [...this.range] });
      }
      this.drawing = false;
      this.drawLanes();
    }

    // The time outside the runs, and the region under the pointer.
    shade(context, area, graph) {
      const fill = (from, to) => {
        const left = Math.max(area.x, graph.toDomXCoord(from));
        const right = Math.min(area.x + area.w, graph.toDomXCoord(to));
        if (right > left) context.fillRect(left, area.y, Math.max(1, right - left), area.h);
      };
      const edges = [this.view[0], ...this.runs.flat(), this.view[1]];
      context.fillStyle = pale(style("--ink"), 0.06);
      for (let i = 0; this.runs.length && i < edges.length; i += 2) fill(edges[i], edges[i + 1]);
      if (!this.pointed) return;
      context.fillStyle = pale(style(`--c${this.pointed[3]}`), 0.2);
      fill(this.pointed[0], this.pointed[1]);
    }

    drawLanes() {
      const { canvas } = this;
      const area = this.plots[0].graph.getArea();
      const height = this.laneHeight = Math.max(5, Math.min(20, Math.floor(300 / this.lanes)));
      canvas.style.height = `${this.lanes * height}px`;
      canvas.width = this.stack.clientWidth * devicePixelRatio;
      canvas.height = this.lanes * height * devicePixelRatio;
      const context = canvas.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
      context.textBaseline = "middle";
      const colours = Array.from({ length: 9 }, (_, i) => pale(style(`--c${i}`), +style("--tint")));
      const ink = style("--ink");
      const [from, to] = this.range;
      const place = (time) => area.x + area.w * Math.min(1, Math.max(0, (time - from) / (to - from)));
      const painted = new Array(this.lanes).fill(-1);
      for (const bar of this.bars) {
        const [start, end, lane, colour] = bar;
        if (end < from || start > to || place(end) <= painted[lane]) continue;
        const left = Math.max(place(start), painted[lane]);
        const width = Math.max(1, place(end) - left);
        painted[lane] = left + width;
        context.fillStyle = colours[colour];
        context.fillRect(left, lane * height, width > 3 ? width - 1 : width, height - 1);
        if (width < 30 || height < 13) continue;
        context.save();
        context.clip(new Path2D(`M${left} ${lane * height}h${width - 4}v${height}H${left}z`));
        context.fillStyle = ink;
        context.fillText(this.nameOf(bar), left + 5, (lane + 0.5) * height);
        context.restore();
      }
    }

    nameOf([, , , , name, count]) {
      return count > 1 ? `${count} × ${this.names[name] ?? "regions"}` : this.names[name];
    }

    timeAt(event, pixelsAway = 0) {
      const left = this.stack.getBoundingClientRect().left;
      return this.plots[0].graph.toDataXCoord(event.clientX - left + pixelsAway);
    }

    barAt(event) {
      const lane = Math.floor(event.offsetY / this.laneHeight);
      const near = (reach) => {
        const [from, to] = [this.timeAt(event, -reach), this.timeAt(event, reach)];
        return this.bars.find((bar) => bar[2] === lane && bar[0] <= to && bar[1] >= from);
      };
      return near(0) || near(2);
    }

    point(event) {
      const bar = event ? this.barAt(event) : undefined;
      this.tell(event, bar ? [this.nameOf(bar), `at ${bar[0]} s, for ${lasting(bar[1] - bar[0])}`] : []);
      if (bar === this.pointed) return;
      this.pointed = bar;
      this.plots.forEach(({ graph }) => graph.updateOptions({}));
    }

    // What each line spans in the pixel under the pointer.
    powerAt(event) {
      const [from, to] = [this.timeAt(event, -0.5), this.timeAt(event, 0.5)];
      if (to < this.range[0] || from > this.range[1]) return [];
      const decimals = Math.min(9, Math.max(0, Math.ceil(-Math.log10(to - from))));
      const lines = this.strands.filter(({ box }) => box.checked).map((strand) => {
        const ends = extremes(strand, from, to).sort((a, b) => a - b);
        const span = [...new Set(ends.map(watts))].join(" to ");
        return `${strand.name}: ${isNaN(ends[0]) ? "no reading" : span}`;
      });
      return [`${((from + to) / 2).toFixed(decimals)} s`, ...lines];
    }

    tell(event, lines) {
      this.tip.hidden = !lines.length;
      if (!lines.length) return;
      this.tip.textContent = lines.join("\n");
      const fits = event.clientX + 16 + this.tip.offsetWidth < innerWidth;
      this.tip.style.left = `${Math.max(0, event.clientX + (fits ? 14 : -14 - this.tip.offsetWidth))}px`;
      this.tip.style.top = `${event.clientY + 14}px`;
    }
  }

  for (const element of document.querySelectorAll(".timeline")) element.timeline = new Timeline(element);
});
