"""The dashboard's style sheets. Each Panel component lives in a shadow root, and so is given its own."""

from lab.views import style
from lab.views.style import tint

SHADE = "#f4f6f8"

_HEADER_HEIGHT = 44

PAGE = {
    "--bokeh-base-font": style.FONT,
    "--bokeh-font-size": "14px",
    "--panel-primary-color": style.BLUE,
    "font-family": style.FONT,
    "color": style.INK,
    "background": style.PAPER,
}
HEADER = {"background": style.INK, "align-items": "flex-end"}
SIDEBAR_WIDTH = 284
_NARROW = "@media (max-width: 999px)"
_PHONE = "@media (max-width: 600px)"

SIDEBAR = f"""
:host {{
  flex: none !important; align-self: stretch !important; box-sizing: border-box; padding: 8px; background: {SHADE};
  width: {SIDEBAR_WIDTH}px; min-height: calc(100vh - {_HEADER_HEIGHT}px);
}}
{_NARROW} {{
  :host(.bk-panel-models-layout-Column) {{ flex: 1 1 100% !important; min-height: 0; padding: 2px 8px; }}
}}
"""
COLUMN = f":host {{ min-width: 0 !important; }} {_PHONE} {{ :host > * {{ max-width: 100%; }} }}"
STAGE = f"{COLUMN} :host {{ box-sizing: border-box; padding: 8px 16px; }} {_PHONE} {{ :host {{ padding: 8px; }} }}"
ON_NARROW_SCREENS = f":host {{ display: none !important; }} {_NARROW} {{ :host {{ display: block !important; }} }}"
ON_NARROW_SCREENS_FOLDED = f"{_NARROW} {{ :host(.folded) {{ display: none !important; }} }}"
TITLE = f"{_PHONE} {{ :host {{ position: absolute !important; clip-path: inset(50%); }} }}"

ROW = f"""
:host {{ flex-wrap: wrap; min-width: 0 !important; }}
:host > * {{ max-width: 100%; }}
{_NARROW} {{
  :host > :is([class*=-Column], [class*=-HTML]:not(.lab-title)):not([style*="flex:"]) {{ flex: 1 1 340px !important; }}
}}
"""
"""What does not fit side by side goes below. Panel would make a row as wide as all its parts."""

TEXT = f"""
:host {{ font: 14px/1.45 {style.FONT}; overflow-wrap: anywhere; }}
h1 {{ margin: 0; font-size: 20px; line-height: {_HEADER_HEIGHT}px; color: white; white-space: nowrap; }}
h2 {{ margin: 6px 0 4px; font-size: 17px; }}
p {{ margin: 3px 0; max-width: 120em; }}
code, pre {{ font: 0.93em {style.MONOSPACE}; }}
pre {{ margin: 4px 0; padding: 8px 10px; background: {SHADE}; border-radius: 6px; white-space: pre-wrap; }}
abbr {{ text-decoration: underline dotted {style.MUTED}; text-underline-offset: 3px; cursor: help; }}
a {{ color: {style.BLUE}; }}
summary {{ cursor: pointer; color: {style.BLUE}; }}
.note {{ color: {style.MUTED}; }}
.lesson {{ margin: 1px 0; font-size: 14.5px; line-height: 1.4; }}
.alert {{ padding: 7px 12px; border-left: 4px solid; border-radius: 4px; white-space: pre-line; }}
.badge {{ padding: 1px 9px; border-radius: 10px; font-weight: 600; white-space: nowrap; }}
.good {{ background: {tint(style.GOOD, 0.2)}; border-color: {style.GOOD}; }}
.doubtful {{ background: {tint(style.DOUBTFUL, 0.25)}; border-color: {style.DOUBTFUL}; }}
.bad {{ background: {tint(style.BAD, 0.22)}; border-color: {style.BAD}; }}
.info {{ background: {tint(style.SKY, 0.18)}; border-color: {style.BLUE}; }}
.lab-result {{ display: flex; flex-wrap: wrap; gap: 2px 12px; align-items: baseline; font-size: 15px; }}
.lab-result h2 {{ margin: 0; font: 700 19px {style.MONOSPACE}; }}
.lab-result[hidden] {{ display: none; }}
.lab-result .lab-parts {{ display: flex; flex: 1 1 100%; flex-wrap: wrap; gap: 0 14px; color: {style.MUTED}; }}
.answer {{ margin-left: auto; }}
.scroll {{ overflow-x: auto; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal; }}
th, td {{ padding: 3px 16px 3px 0; text-align: left; border-bottom: 1px solid {style.RULE}; }}
th {{ color: {style.MUTED}; font-weight: 600; vertical-align: bottom; }}
.current {{ font-weight: 700; }}
tr:has(.current) {{ background: {tint(style.SKY, 0.18)}; }}
td > code {{ white-space: pre; }}
pre > [id^=line-] {{ display: block; padding-left: 8ch; text-indent: -8ch; }}
/* A wide table scrolls on a phone. Squeezed, its columns out of sight would make every row tall. */
{_PHONE} {{ [tabindex] > table:has(td:nth-child(4)) {{ width: max-content; max-width: 1000px; }} }}
.by-line td > code {{ white-space: normal; }}
.matrix :is(th, td):not(:first-child) {{ padding: 3px 5px; text-align: center; font-size: 13px; }}
"""

_MENU = f"""
.bk-btn-group {{ flex-wrap: wrap; }}
:host .bk-btn-group .bk-btn.bk-btn {{
  flex: none; height: {_HEADER_HEIGHT}px; padding: 0 10px; border: 0; border-radius: 0; box-shadow: none !important;
  background: none; color: {style.RULE}; font-size: 14.5px;
}}
:host .bk-btn-group .bk-btn.bk-btn:hover {{ background: {style.MUTED}; }}
:host .bk-btn-group .bk-btn.bk-btn:focus-visible {{ outline: 3px solid {style.ORANGE}; outline-offset: -3px; }}
{_PHONE} {{ :host .bk-btn-group .bk-btn.bk-btn {{ height: 34px; padding: 0 7px; font-size: 13.5px; }} }}
"""
GOALS = f"""{_MENU}
:host {{ margin-right: auto !important; }}
:host .bk-btn-group .bk-btn.bk-btn.bk-active {{ background: {style.BLUE}; color: white; }}
"""
TABS = f"""{_MENU}
:host {{ margin-right: 6px !important; }}
:host .bk-btn-group .bk-btn.bk-btn.bk-active {{ background: white; color: {style.INK}; }}
"""

MANUAL = f"""
:host {{ font-size: 15px; }}
h1 {{ color: {style.INK}; font-size: 26px; white-space: normal; }}
h2 {{ margin-top: 22px; font-size: 20px; }}
p {{ margin: 9px 0; }}
td {{ vertical-align: top; }}
img {{ max-width: 100%; border: 1px solid {style.RULE}; }}
"""

SECTIONS = f"""
.bk-btn-group {{ flex-wrap: wrap; }}
:host .bk-btn-group .bk-btn.bk-btn {{
  flex: none; padding: 3px 2px; margin-right: 22px; border: 0; border-bottom: 3px solid transparent;
  border-radius: 0; box-shadow: none !important; background: none; color: {style.MUTED}; font-size: 15px;
}}
:host .bk-btn-group .bk-btn.bk-btn.bk-active {{ border-color: {style.BLUE}; color: {style.INK}; font-weight: 600; }}
"""

BUTTON = f"""
.bk-btn.bk-btn-primary {{ background: {style.BLUE} !important; border: 1px solid {style.BLUE} !important; }}
.bk-btn.bk-btn-default {{ background: white !important; border: 1px solid {style.WIRE} !important; }}
.bk-btn {{ height: 32px !important; padding: 0 12px !important; }}
.bk-btn a {{ padding: 0 !important; line-height: 30px; }}
.bk-btn:hover {{ filter: brightness(0.94); }}
"""

CONTROL = f"""
label {{ font-size: 12.5px; color: {style.MUTED}; }}
.bk-input {{ padding-left: 7px !important; font-size: 13px !important; text-overflow: ellipsis; }}
.bk-spin-btn {{ display: none !important; }} /* They have no name for a screen reader. The arrow keys do their work. */
select.bk-input {{ padding-right: 17px !important; background-position: right 5px center !important; }}
"""

FOLD = f"""
.bk-btn {{
  padding: 2px 0 !important; border: 0 !important; box-shadow: none !important; background: none !important;
  color: {style.BLUE} !important;
}}
.bk-btn::before {{ content: "▸" / ""; margin-right: 5px; }}
.bk-btn.bk-active::before {{ content: "▾" / ""; }}
"""

UPLOAD = f"""
label {{
  display: block; position: relative; padding: 0 12px; border: 1px solid {style.WIRE}; border-radius: 4px;
  font-size: 14px; line-height: 30px; white-space: nowrap; cursor: pointer;
}}
label:hover, label:focus-within {{ background: {SHADE}; }}
input {{ position: absolute; width: 1px; opacity: 0; }}
"""

EDITOR = f"""
:host {{ border: 1px solid {style.WIRE}; }}
.ace_editor {{ font: 13px/1.35 {style.MONOSPACE} !important; }}
.ace_comment {{ color: {style.MUTED} !important; }}
"""

KEEPER = f"""
.field-keeper {{ display: flex; flex-direction: column; }}
{_PHONE} {{ .field-keeper > * {{ max-width: 100%; }} }}
.keeper {{ display: flex; flex-wrap: wrap; gap: 4px 10px; align-items: center; min-height: 28px; font-size: 13px; }}
button {{ padding: 4px 12px; border: 1px solid {style.WIRE}; border-radius: 4px; background: white; font: inherit; }}
button:hover {{ background: {SHADE}; cursor: pointer; }}
span {{ color: {style.MUTED}; }}
.failed {{ padding: 4px 10px; background: {tint(style.BAD, 0.22)}; color: {style.INK}; }}
"""

STICKY = {"position": "sticky", "top": "0", "z-index": "30"}
NOTICE = f"""
p {{ margin: 0; font-size: 15px; }}
p:not(:empty) {{ padding: 10px 16px; border-bottom: 3px solid {style.BAD}; background: #fbe3d2; }}
"""
RESULTS = {"opacity": "var(--lab-results-opacity, 1)"}
"""They fade when the server is lost."""

GUESSES = "label { padding: 3px 0; cursor: pointer; } input { margin-right: 7px !important; }"
