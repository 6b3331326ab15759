from . import aggregators as aggregators
from .models import MODELS as MODELS
from .models import GraphNetwork as GraphNetwork
from .models import build as build
