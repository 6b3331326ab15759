from . import graph6 as graph6
from .options import Limits as Limits
from .reading import read as read
from .registry import FORMATS as FORMATS
from .table_writing import as_csv as as_csv
from .table_writing import require_table_suffix as require_table_suffix
from .table_writing import write_table as write_table
