// Draws a plotly figure, reports clicks (in 3D too) and keeps the camera where the user put it.

const CLICK_SLACK_PIXELS = 5;
const shared = (window.knnPlots ??= { cameras: new Map() });

function loadPlotly(path) {
  // Relative to the address that was first opened, which holds under a proxy's path prefix too.
  const url = new URL(path, performance.getEntriesByType("navigation")[0].name);
  shared.library ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: url, onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return shared.library;
}

function template(style) {
  const theme = (name) => style.getPropertyValue(`--st-${name}`).trim();
  const grid = "rgba(128,128,128,0.22)";
  const axis = { gridcolor: grid, zerolinecolor: grid, linecolor: grid, automargin: true, ticks: "", title: { standoff: 8 } };
  // 3D grids take no transparency.
  const wall = parseInt(theme("text-color").slice(1, 3), 16) > 128 ? "#4a4f58" : "#d5d8dc";
  const sceneAxis = { gridcolor: wall, zeroline: false, showspikes: false, nticks: 6, tickfont: { size: 11 }, title: { font: { size: 13 } } };
  return {
    layout: {
      font: { color: theme("text-color"), family: theme("font"), size: 13 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { l: 8, r: 8, t: 8, b: 8 },
      hovermode: "closest",
      hoverlabel: { bgcolor: theme("background-color"), font: { color: theme("text-color") }, align: "left" },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemsizing: "constant", tracegroupgap: 0 },
      modebar: { bgcolor: "rgba(0,0,0,0)", color: "#8A8F98", activecolor: theme("text-color"), orientation: "v" },
      xaxis: axis,
      yaxis: axis,
      scene: { xaxis: sceneAxis, yaxis: sceneAxis, zaxis: sceneAxis },
    },
  };
}

// A narrow chart needs the camera farther back, or the axes are cut off.
function fitted(camera, chart) {
  const back = Math.max(1, (1.15 * chart.offsetHeight) / chart.offsetWidth);
  return camera?.eye ? { ...camera, eye: { x: camera.eye.x * back, y: camera.eye.y * back, z: camera.eye.z * back } } : camera;
}

function describe(point) {
  const id = point.customdata ?? null;
  return { id: ArrayBuffer.isView(id) ? [...id] : id, x: point.x, y: point.y };
}

function listen(chart) {
  // In 3D plotly calls every press a click, even one that starts a drag, and can miss a quick one.
  // So there, a click is a press and release in one place, on the point that is hovered.
  let hovered = null;
  let pressed = null;
  const is3d = () => Boolean(chart.layout.scene);
  chart.on("plotly_hover", ({ points }) => (hovered = points[0]));
  chart.on("plotly_unhover", () => (hovered = null));
  chart.on("plotly_click", ({ points }) => (is3d() ? (hovered = points[0]) : chart.report(points[0])));
  chart.addEventListener("pointerdown", (event) => (pressed = event), true);
  chart.addEventListener(
    "pointerup",
    (event) => {
      const moved = pressed ? Math.hypot(event.x - pressed.x, event.y - pressed.y) : Infinity;
      if (is3d() && moved < CLICK_SLACK_PIXELS && event.target.tagName === "CANVAS") {
        requestAnimationFrame(() => hovered && chart.report(hovered));
      }
    },
    true,
  );
  chart.on("plotly_relayout", (change) => {
    if (change["scene.camera"]) shared.cameras.set(chart.dataset.plot, change["scene.camera"]);
  });
  new ResizeObserver(() => chart.isConnected && chart.offsetWidth && Plotly.Plots.resize(chart)).observe(chart);
}

async function draw(chart, data) {
  const Plotly = await loadPlotly(data.library);
  if (!chart.isConnected || chart.wanted !== data) return;

  const style = getComputedStyle(chart);
  const ink = style.getPropertyValue("--st-text-color").trim();
  const signature = ink + data.figure;
  if (signature === chart.drawn) return;
  chart.drawn = signature;

  const themed = { currentColor: ink, Canvas: style.getPropertyValue("--st-background-color").trim() };
  const figure = JSON.parse(data.figure.replace(/olor":"(currentColor|Canvas)"/g, (_, name) => `olor":"${themed[name]}"`));
  const layout = { ...figure.layout, height: data.height, template: template(style) };
  if (layout.scene) layout.scene.camera = shared.cameras.get(data.name) ?? fitted(layout.scene.camera, chart);
  const isNew = !chart.on;
  const config = { displaylogo: false, displayModeBar: figure.toolbar === false ? false : "hover", modeBarButtons: [["toImage", layout.scene ? "resetCameraDefault3d" : "resetScale2d"]] };
  const drawing = Plotly.react(chart, figure.data, layout, config);
  if (isNew) listen(chart);
  await drawing;
  chart.dataset.draws = Number(chart.dataset.draws ?? 0) + 1;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const chart = parentElement.querySelector(".knn-plot");
  chart.dataset.plot = data.name;
  chart.style.height = `${data.height}px`;
  chart.setAttribute("aria-label", data.alt);
  chart.report = (point) => data.clickable && setTriggerValue("click", describe(point));
  chart.wanted = data;
  draw(chart, data);
  return () => window.Plotly?.purge(chart);
}
