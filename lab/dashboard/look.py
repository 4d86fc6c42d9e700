"""The dashboard's style sheets. Each Panel component lives in a shadow root, and so is given its own."""

from lab.views import style
from lab.views.style import tint

SHADE = "#f4f6f8"

PAGE = {
    "--bokeh-base-font": style.FONT,
    "--bokeh-font-size": "14px",
    "--panel-primary-color": style.BLUE,
    "font-family": style.FONT,
    "color": style.INK,
    "min-height": "100vh",
}

TEXT = f"""
:host {{ font: 14px/1.45 {style.FONT}; overflow-wrap: anywhere; }}
h1 {{ margin: 0; font-size: 20px; line-height: 46px; color: white; white-space: nowrap; }}
h2 {{ margin: 6px 0 4px; font-size: 17px; }}
p {{ margin: 3px 0; max-width: 120em; }}
code, pre {{ font: 0.93em {style.MONOSPACE}; }}
pre {{ margin: 4px 0; padding: 8px 10px; background: {SHADE}; border-radius: 6px; white-space: pre-wrap; }}
abbr {{ text-decoration: underline dotted {style.MUTED}; text-underline-offset: 3px; cursor: help; }}
summary {{ cursor: pointer; color: {style.BLUE}; }}
.note {{ color: {style.MUTED}; }}
.lesson {{ font-size: 15.5px; }}
.alert {{ padding: 7px 12px; border-left: 4px solid; border-radius: 4px; white-space: pre-line; }}
.badge {{ padding: 1px 9px; border-radius: 10px; font-weight: 600; white-space: nowrap; }}
.good {{ background: {tint(style.GOOD, 0.2)}; border-color: {style.GOOD}; }}
.doubtful {{ background: {tint(style.DOUBTFUL, 0.25)}; border-color: {style.DOUBTFUL}; }}
.bad {{ background: {tint(style.BAD, 0.22)}; border-color: {style.BAD}; }}
.info {{ background: {tint(style.SKY, 0.18)}; border-color: {style.BLUE}; }}
.lab-result {{ display: flex; flex-wrap: wrap; gap: 2px 12px; align-items: baseline; font-size: 15px; }}
.lab-result h2 {{ margin: 0; font: 700 19px {style.MONOSPACE}; }}
.answer {{ margin-left: auto; }}
.scroll {{ overflow-x: auto; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal; }}
th, td {{ padding: 3px 16px 3px 0; text-align: left; border-bottom: 1px solid {style.RULE}; }}
th {{ color: {style.MUTED}; font-weight: 600; vertical-align: bottom; }}
.matrix :is(th, td):not(:first-child) {{ padding: 3px 5px; text-align: center; font-size: 13px; }}
"""

TABS = f"""
.bk-btn-group {{ flex-wrap: wrap; }}
:host .bk-btn-group .bk-btn.bk-btn {{
  flex: none; height: 46px; padding: 0 13px; border: 0; border-radius: 0; box-shadow: none;
  background: none; color: {style.RULE}; font-size: 15px;
}}
:host .bk-btn-group .bk-btn.bk-btn:hover {{ background: {style.MUTED}; }}
:host .bk-btn-group .bk-btn.bk-btn.bk-active {{ background: white; color: {style.INK}; font-weight: 600; }}
"""

SECTIONS = f"""
:host .bk-btn-group .bk-btn.bk-btn {{
  flex: none; padding: 5px 2px; margin-right: 22px; border: 0; border-bottom: 3px solid transparent;
  border-radius: 0; box-shadow: none; background: none; color: {style.MUTED}; font-size: 15px;
}}
:host .bk-btn-group .bk-btn.bk-btn.bk-active {{ border-color: {style.BLUE}; color: {style.INK}; font-weight: 600; }}
"""

BUTTON = f"""
:host .bk-btn.bk-btn-primary {{ background: {style.BLUE}; border-color: {style.BLUE}; color: white; }}
:host .bk-btn.bk-btn-default {{ background: white; border: 1px solid {style.WIRE}; color: {style.INK}; }}
:host .bk-btn:hover {{ filter: brightness(0.94); }}
"""

CONTROL = f"label {{ font-size: 12.5px; color: {style.MUTED}; }} .bk-input {{ text-overflow: ellipsis; }}"

FOLD = f"""
:host(.card) {{ box-shadow: none; outline: none; border: 0; }}
.card-header {{ box-shadow: none; outline: none; border: 0; }}
h3 {{ margin: 0; font-size: 14px; font-weight: 400; color: {style.BLUE}; }}
"""

UPLOAD = f"""
label {{
  display: block; position: relative; padding: 6px 12px; border: 1px solid {style.WIRE}; border-radius: 4px;
  font-size: 14px; line-height: 1.43; white-space: nowrap; cursor: pointer;
}}
label:hover, label:focus-within {{ background: {SHADE}; }}
input {{ position: absolute; width: 1px; opacity: 0; }}
"""

EDITOR = f"""
:host {{ border: 1px solid {style.WIRE}; }}
.ace_editor {{ font: 13px/1.35 {style.MONOSPACE} !important; }}
"""

GUESSES = "label { padding: 3px 0; cursor: pointer; }"
