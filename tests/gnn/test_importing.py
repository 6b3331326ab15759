import builtins
import sys

import gnn
from gnn.models.factories import load


def test_a_users_gnn_py_is_found_by_their_files_alone(tmp_path):
    (tmp_path / "deep_parts").mkdir()
    (tmp_path / "gnn.py").write_text("WIDTH = 7")
    (tmp_path / "deep_parts" / "inner.py").write_text("import gnn\nWIDTH = gnn.WIDTH")
    (tmp_path / "mine.py").write_text(
        "from gnn import WIDTH\n"
        "def widths():\n    from deep_parts import inner\n    return WIDTH, inner.WIDTH"
    )
    usual = builtins.__import__
    assert load(f"{tmp_path / 'mine.py'}:widths", "factory")() == (7, 7)
    assert builtins.__import__ is usual and sys.modules["gnn"] is gnn
