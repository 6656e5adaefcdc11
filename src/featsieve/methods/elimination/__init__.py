"""Backward elimination, with XGBoost or any scikit-learn model."""
