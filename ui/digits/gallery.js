// Bitmaps with captions. Users' text goes in through textContent and attributes only.

const SIDE = 32;
const [LETTER, WIDEST_TITLE] = [7.5, 100]; // in pixels

function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function picture(card, size) {
  const canvas = Object.assign(element("canvas", ""), { width: SIDE, height: SIDE });
  const bytes = atob(card.bits);
  const image = new ImageData(SIDE, SIDE);
  for (let pixel = 0; pixel < SIDE * SIDE; pixel++) {
    image.data[4 * pixel + 3] = bytes.charCodeAt(pixel >> 3) & (128 >> (pixel & 7)) ? 230 : 0;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  Object.assign(canvas.style, { width: `${size}px`, height: `${size}px`, borderBottomColor: card.colour });
  return canvas;
}

function figure(card, size, titleWidth) {
  const node = element("figure", card.doubtful ? "doubtful" : "");
  node.title = card.hint ?? "";
  node.style.width = `${Math.max(size + 14, titleWidth)}px`;
  node.append(picture(card, size), element("b", "", card.title + (card.doubtful ? " ?" : "")));
  if (card.note) node.append(element("small", "", card.note));
  return node;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const titleWidth = Math.min(WIDEST_TITLE, LETTER * Math.max(...data.cards.map((card) => card.title.length + 2)));
  const cards = data.cards.map((card) => {
    const node = element("id" in card ? "button" : "div", "card");
    const beside = (card.beside ?? []).map((other) => figure(other, data.size * 0.7, titleWidth));
    node.append(figure(card, data.size, titleWidth), ...beside);
    if ("id" in card) {
      node.setAttribute("aria-pressed", card.id === data.chosen);
      node.onclick = () => setTriggerValue("click", card.id);
    }
    return node;
  });
  parentElement.querySelector(".gallery").replaceChildren(...cards);
}
