// A picture beside its text. A click on either picks that character in both.
//
// data: picture (a JPEG in base64), chosen (a row), labels (the keys that correct), done (the number of the
// last action that it reflects), version (changes with the rest), and readings, each with a name and
// characters. A character has its row, place, label, doubtful, what comes before it in the text and, in the
// picture that is shown, its box: left, top, right and bottom, as shares.

const TALLEST = 318;
const MOST_ZOOM = 8;
const REACH = 14; // pixels around a box that still pick it, since a 1 is only a pen wide

function element(tag, className = "", textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function reveal(node, scroller) {
  const [inner, outer] = [node.getBoundingClientRect(), scroller.getBoundingClientRect()];
  const [across, down] = [inner.left + inner.right - outer.left - outer.right, inner.top + inner.bottom - outer.top - outer.bottom];
  if (inner.left < outer.left || inner.right > outer.right) scroller.scrollLeft += across / 2;
  if (inner.top < outer.top || inner.bottom > outer.bottom) scroller.scrollTop += down / 2;
}

// The box that holds the point or lies nearest to it. Where boxes overlap, the one with the nearest centre.
function nearest(boxes, x, y) {
  let [best, least] = [null, Infinity];
  for (const box of boxes) {
    const { left, right, top, bottom } = box.getBoundingClientRect();
    const gap = Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
    const distance = 1000 * gap + Math.hypot(x - (left + right) / 2, y - (top + bottom) / 2);
    if (gap <= REACH && distance < least) [best, least] = [box, distance];
  }
  return best;
}

function build(proof) {
  proof.innerHTML = `<div class="sheet">
      <div class="view"><div class="boxes"><img alt="The picture, with its characters boxed"></div></div>
      <div class="zoom"><button aria-label="Zoom in" title="Zoom in">+</button><button aria-label="Zoom out" title="Zoom out">−</button></div>
    </div>
    <div class="text"></div>`;
  proof.tabIndex = -1;
  const [view, frame, image, text] = [".view", ".boxes", "img", ".text"].map((name) => proof.querySelector(name));
  const [zoomIn, zoomOut] = proof.querySelectorAll(".zoom button");
  let [zoom, chosen, labels, places] = [1, null, [], new Map()];
  // Streamlit keeps only the latest of quick messages, so each repeats the edits that may not have arrived.
  let [pending, lastNumber] = [[], 0];

  function mark(row) {
    chosen = row;
    for (const node of proof.querySelectorAll("[data-row]")) {
      const isChosen = Number(node.dataset.row) === row;
      node.setAttribute("aria-pressed", isChosen);
      if (isChosen) reveal(node, frame.contains(node) ? view : text);
    }
  }

  function resize(newZoom = zoom) {
    zoom = newZoom;
    const fitting = Math.min((TALLEST * image.naturalWidth) / image.naturalHeight, 8 * image.naturalWidth);
    frame.style.width = `calc(${zoom} * min(100%, ${fitting}px))`;
    [zoomOut.disabled, zoomIn.disabled] = [zoom === 1, zoom === MOST_ZOOM];
    mark(chosen);
  }

  function pick(node) {
    if (!node) return;
    mark(Number(node.dataset.row));
    act();
  }

  function act(edit = {}) {
    const edits = pending.filter(({ label, remove }) => label || remove);
    pending = [...edits, { number: ++lastNumber, place: places.get(chosen), ...edit }];
    proof.report(pending);
  }

  function nextDoubtful() {
    const doubtful = [...text.querySelectorAll(".doubtful")];
    return doubtful.find((node) => Number(node.dataset.row) > chosen) ?? doubtful[0];
  }

  image.onload = () => resize();
  zoomOut.onclick = () => resize(zoom / 2);
  zoomIn.onclick = () => resize(zoom * 2);
  frame.onclick = (event) =>
    pick(event.detail ? nearest(frame.querySelectorAll("button"), event.clientX, event.clientY) : event.target.closest("button"));
  text.onclick = (event) => pick(event.target.closest("[data-row]"));
  proof.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) pick(text.querySelector(`[data-row="${chosen + step}"]`));
    else if (event.key === "Enter" && !event.target.closest(".zoom")) pick(nextDoubtful());
    else if (event.key === "Delete") act({ remove: true });
    else if (event.key.length === 1 && labels.includes(event.key)) act({ label: event.key });
    else return;
    event.preventDefault();
    event.stopPropagation(); // Streamlit has shortcuts of its own
  };

  proof.show = (data) => {
    const hadFocus = proof.matches(":focus-within") || document.activeElement?.closest(".st-key-next_doubtful");
    places = new Map();
    const boxes = [];
    const parts = data.readings.flatMap(({ name, characters }) => {
      const reading = element("div", "reading");
      for (const { row, place, label, doubtful, before, box } of characters) {
        const [span, button] = ["span", "button"].map((tag) => element(tag, doubtful ? "doubtful" : ""));
        places.set(row, place);
        span.textContent = label;
        span.dataset.row = button.dataset.row = row;
        span.setAttribute("role", "button");
        reading.append(before, span);
        if (!box) continue;
        const [left, top, right, bottom] = box.map((share) => 100 * share);
        Object.assign(button.style, {
          left: `${(left + right) / 2}%`,
          top: `${(top + bottom) / 2}%`,
          width: `${right - left}%`,
          height: `${bottom - top}%`,
        });
        button.title = button.ariaLabel = label + (doubtful ? " (doubtful)" : "");
        boxes.push(button);
      }
      return [element("small", "", name), reading];
    });
    text.replaceChildren(...parts);
    frame.replaceChildren(image, ...boxes);
    labels = data.labels;
    const source = `data:image/jpeg;base64,${data.picture}`;
    if (image.src !== source) [image.src, zoom] = [source, 1];
    pending = pending.filter(({ number }) => number > data.done);
    lastNumber = Math.max(lastNumber, data.done);
    const ahead = [...places].find(([, place]) => `${place}` === `${pending.at(-1)?.place}`);
    mark(ahead?.[0] ?? data.chosen);
    if (hadFocus) proof.focus({ preventScroll: true });
  };
}

export default function ({ data, parentElement, setTriggerValue }) {
  const proof = parentElement.querySelector(".proof");
  proof.report = (actions) => setTriggerValue("actions", actions);
  if (!proof.show) build(proof);
  // Between versions the browser keeps its own zoom and choice, which may be ahead of the server's.
  if (proof.version !== data.version) proof.show(data);
  proof.version = data.version;
}
