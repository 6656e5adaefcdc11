"""The selector base class, and the ranking, count, selection and saving that all methods share."""
