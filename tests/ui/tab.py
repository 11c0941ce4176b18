"""A browser tab without a browser: Streamlit's test runner, driven by what is on the screen."""

from urllib.parse import parse_qs, urlencode

from streamlit.testing.v1 import AppTest

from knn_core.runtime.paths import DASHBOARD

CONTROLS = ("selectbox", "button_group", "slider", "number_input", "text_input", "text_area", "checkbox")
TEXTS = ("markdown", "caption", "warning", "error", "info", "code", "subheader")
# By label, what the latest run offered to download. The `downloads` fixture fills it.
OFFERED = {}


class Tab:
    def __init__(self, link):
        page, _, query = link.partition("?")
        self.app = AppTest.from_file(DASHBOARD / "app.py", default_timeout=240)
        self.app.query_params.update(parse_qs(query, keep_blank_values=True))
        self.go(page)

    def run(self):
        OFFERED.clear()
        self.app.run()
        assert not self.app.exception
        return self

    def go(self, page):
        self.page = page
        self.app.switch_page(f"pages/{page}.py" if page else "app.py")
        return self.run()

    @property
    def link(self):
        return f"{self.page}?{urlencode(self.app.query_params, doseq=True)}"

    @property
    def workspace(self):
        return self.app.session_state["workspace"]

    def choose(self, **choices):
        """For what the runner cannot click, such as a tab."""
        for key, value in choices.items():
            self.workspace.choices.set(key, value)
        return self.run()

    @property
    def controls(self):
        return [control for kind in CONTROLS for control in self.app.get(kind)]

    def control(self, label):
        return next(control for control in self.controls if control.label == label)

    def set(self, label, value):
        self.control(label).set_value(value)
        return self.run()

    def click(self, label):
        [button for button in self.app.button if button.label.startswith(label)][-1].click()
        return self.run()

    def upload(self, key, name, data):
        next(box for box in self.app.file_uploader if box.key.startswith(key)).upload(name, data)
        return self.run()

    def download(self, label):
        return OFFERED[label]()

    def metric(self, label):
        return next(metric.value for metric in self.app.metric if metric.label == label)

    @property
    def text(self):
        shown = (element.value for kind in TEXTS for element in self.app.get(kind))
        return "\n".join(shown).replace("\\", "").replace("\u2060", "")

    def rows(self, column):
        """The list of rows that has this column."""
        return next(shown.value for shown in self.app.dataframe if column in shown.value)

    def screen(self):
        return (
            self.text,
            [(metric.label, metric.value) for metric in self.app.metric],
            [(control.label, control.value) for control in self.controls],
            [shown.value.to_csv() for shown in self.app.dataframe],
        )
