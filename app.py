"""kNN Workbench and its home page. Start it with `streamlit run app.py`."""

from ui.home import show_home
from ui.shell import HOME, page

with page(HOME):
    show_home()
