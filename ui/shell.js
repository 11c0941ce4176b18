// The Copy link button, and two things that every page needs of the browser.

const COPIED_MS = 1500;

// Streamlit adds a history entry whenever the address changes. Only a change of page should be one.
function keepOneEntryPerPage() {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) => {
    const isSamePage = new URL(url, location.href).pathname === location.pathname;
    return isSamePage ? history.replaceState(state, title, url) : push(state, title, url);
  };
}

function askBeforeLosingWork() {
  addEventListener("beforeunload", (event) => {
    if (document.querySelector(".knn-unsaved")) event.preventDefault();
  });
}

// Browsers offer `navigator.clipboard` only over HTTPS, which a classroom's own server lacks.
function copy(text) {
  const put = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  document.addEventListener("copy", put, { once: true });
  document.execCommand("copy");
}

export default function ({ parentElement }) {
  if (!window.knnShell) {
    window.knnShell = true;
    keepOneEntryPerPage();
    askBeforeLosingWork();
  }
  const button = parentElement.querySelector(".knn-copy");
  button.onclick = async () => {
    await copy(location.href.split("#")[0]);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy link"), COPIED_MS);
  };
}
