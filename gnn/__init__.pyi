from . import aggregators as aggregators
from .models import MODELS as MODELS
from .models import GraphNetwork as GraphNetwork
from .models import build as build
from .training.experiment import cross_validate as cross_validate
from .training.results import CrossValidation as CrossValidation
from .training.results import ModelResult as ModelResult
