"""The manual as a site. Its root is the repository's, so a page's links also work on GitHub."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

project = html_title = "expressivity"
root_doc = "docs/index"
include_patterns = [
    "docs/*.md",
    "docs/reference/**",
    "notebooks/*.ipynb",
    "results/results.md",
    "README.md",
    "CHANGELOG.md",
]
exclude_patterns = [".*", "**/.*", "docs/_build", "runs"]  # not even searched

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "docs.extensions.explorers",
    "docs.extensions.navigation",
    "docs.extensions.reference",
    "docs.extensions.sources",
]

myst_enable_extensions = ["deflist"]
myst_heading_anchors = 4
smartquotes = False  # they would turn --option into a dash
nb_execution_mode = "off"  # the notebooks keep their outputs, and the tests run them
nb_ipywidgets_js = {}  # these come from a CDN

default_role = "literal"
add_module_names = False
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"
# Both keep `a, b: ...` on one line.
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = html_show_sphinx = False
copybutton_prompt_text = r"\$ |>>> "
copybutton_prompt_is_regexp = True
