from . import stats as stats
from .core.base import Selector as Selector
from .core.ranking import Ranking as Ranking
from .core.traits import Traits as Traits
from .errors import GuessWarning as GuessWarning
from .errors import InputError as InputError
from .evaluation.comparison import Comparison as Comparison
from .evaluation.comparison import compare as compare
from .evaluation.estimate import evaluate as evaluate
from .evaluation.result import Evaluation as Evaluation
from .io.reading import read_table as read_table
from .methods.auto.selector import AutoSelector as AutoSelector
from .methods.boruta import Boruta as Boruta
from .methods.elimination.recursive import RecursiveElimination as RecursiveElimination
from .methods.elimination.xgboost import XGBoostElimination as XGBoostElimination
from .methods.fused_relieff.selector import FusedReliefF as FusedReliefF
from .methods.loading import load as load
from .methods.local_lda.selector import LocalLDA as LocalLDA
from .methods.mic_gini.classifier import MICGiniSVM as MICGiniSVM
from .methods.mic_gini.selector import MICGini as MICGini
from .methods.mrmr import MRMR as MRMR
from .methods.relief.multisurf import MultiSURF as MultiSURF
from .methods.relief.relieff import ReliefF as ReliefF
from .methods.stability import StabilitySelection as StabilitySelection
from .methods.univariate.selector import Univariate as Univariate
from .sampling.rm_smote import RMSMOTE as RMSMOTE

__version__: str
