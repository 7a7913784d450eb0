"""The settings of the manual's site. The pages are Markdown that also reads well in the repository."""

import re

import evidstat

project, release = "evidstat", evidstat.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
exclude_patterns = ["site"]
myst_heading_anchors = 3

html_theme, html_title = "furo", "evidstat"
html_favicon = "../evidstat/app/static/mark.svg"
html_show_copyright = html_show_sourcelink = False
html_theme_options = {
    "light_css_variables": {"color-brand-primary": "#0b5688", "color-brand-content": "#0b5688"}
}
html_static_path, html_css_files = ["manual.css"], ["manual.css"]

default_role = "literal"
autodoc_typehints = "none"
add_module_names = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"


def link_within_the_site(app, page, source):
    """The experiments' reports lie outside this folder, and the page "experiments" includes them."""
    source[0] = re.sub(r"\(\.\./reports/\w+/README\.md\)", "(experiments.md)", source[0])


def setup(app):
    app.connect("source-read", link_within_the_site)
