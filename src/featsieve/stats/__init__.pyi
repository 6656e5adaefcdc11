from .distance.correlation import distance_correlation as distance_correlation
from .distance.correlation import distance_correlation_matrix as distance_correlation_matrix
from .distance.groups import redundancy_groups as redundancy_groups
from .maximal_information.functions import mic as mic
from .maximal_information.functions import mic_matrix as mic_matrix
from .maximal_information.functions import mic_scores as mic_scores
from .maximal_information.functions import mic_test as mic_test
