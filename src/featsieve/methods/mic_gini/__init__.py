"""MIC filters and Gini ranking, and the classifier built on them."""
