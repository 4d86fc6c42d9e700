"""`panel serve lab` runs this file once for each visitor."""

from lab.dashboard.page import TITLE, new_page

new_page().servable(title=TITLE)
