from .distance import distance_correlation as distance_correlation
from .distance import distance_correlation_matrix as distance_correlation_matrix
from .maximal_information import mic as mic
from .maximal_information import mic_matrix as mic_matrix
from .maximal_information import mic_scores as mic_scores
from .maximal_information import mic_test as mic_test
from .redundancy import redundancy_groups as redundancy_groups
